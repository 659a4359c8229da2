package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"bitween/internal/api"
	"bitween/internal/exchange"
)

type subscriptionCommands struct {
	Status subscriptionStatusCommand `cmd:"" help:"Show how a subscription is doing."`
	Poll   runCommand                `cmd:"" name:"run" help:"Have its receive poll now."`
	Pause  pauseCommand              `cmd:"" help:"Keep its deliveries pending."`
	Resume pauseCommand              `cmd:"" help:"Let them run again."`
}

type subscriptionStatusCommand struct {
	Name string `arg:"" help:"The subscription."`
	client
}

func (c *subscriptionStatusCommand) Run(t *terminal) error {
	return show(&c.client, t, get("/subscriptions/"+url.PathEscape(c.Name)+"/status"), func(s api.SubscriptionStatus) {
		t.printFields("State", s.State, "Since", s.Since, "Last error", s.LastError, "Pending", s.Pending, "Waiting for order", s.Waiting, "Needs attention", s.NeedsAttention)
	})
}

type runCommand struct {
	Name string `arg:"" help:"The subscription."`
	client
}

func (c *runCommand) Run(t *terminal) error {
	return show(&c.client, t, post("/subscriptions/"+url.PathEscape(c.Name)+"/run"), func(p api.Polling) {
		fmt.Fprintf(t.out, "The node %s is polling. To see the rows: bitween exchange list --subscription %s\n", p.Node, c.Name)
	})
}

type policyCommands struct {
	Preview previewCommand `cmd:"" help:"Show what a retry policy does with a failure."`
}

type previewCommand struct {
	Name       string `arg:"" help:"The policy."`
	Kind       string `help:"The failure's kind. Left out, what an HTTP receiver's status would be."`
	Status     int    `help:"The destination's status."`
	Message    string `help:"The failure's message."`
	Body       string `help:"The response."`
	RetryAfter int    `placeholder:"SECONDS" help:"The response's Retry-After."`
	client
}

func (c *previewCommand) Run(t *terminal) error {
	r := post("/retry-policies/" + url.PathEscape(c.Name) + "/preview")
	r.header = http.Header{"Content-Type": {"application/json"}}
	r.body, _ = json.Marshal(api.SampleFailure{Kind: exchange.FailureKind(c.Kind), Message: c.Message, Status: c.Status, Body: c.Body, RetryAfter: c.RetryAfter})
	return show(&c.client, t, r, func(p api.Preview) {
		rule := "none matches"
		if p.Rule != nil {
			rule = fmt.Sprintf("rules[%d]", *p.Rule)
		}
		t.printFields("Rule", rule, "Attempts", p.Attempts, "Delays", p.Delays)
	})
}
