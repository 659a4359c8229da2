package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/catalog"
	"bitween/internal/cluster"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// SubscriptionStatus is a subscription as it is now.
type SubscriptionStatus struct {
	State          string    `json:"state" enum:"running,held,paused" doc:"A subscription is held while its destination is down."`
	Since          time.Time `json:"since,omitzero"`
	LastError      string    `json:"lastError,omitempty"`
	Pending        int64     `json:"pending"`
	Waiting        int64     `json:"waiting" doc:"Of those, the ones that wait for an earlier one of their order key."`
	NeedsAttention int64     `json:"needsAttention"`
}

// Preview is what a retry policy does if one failure keeps happening.
type Preview struct {
	Rule     *int     `json:"rule" doc:"The index of the rule that matches the first attempt's failure; null if none does."`
	Attempts int      `json:"attempts" doc:"In all, the first included."`
	Delays   []string `json:"delays" nullable:"false" doc:"Before each retry, without jitter."`
}

// SampleFailure is what a Preview is of.
type SampleFailure struct {
	Kind       exchange.FailureKind `json:"kind,omitempty" enum:"expression,configuration,rejected,connection,authentication,unroutable,refused,unconfirmed" doc:"Left out, what an HTTP receiver's status would be."`
	Message    string               `json:"message,omitempty"`
	Status     int                  `json:"status,omitempty"`
	Body       string               `json:"body,omitempty" doc:"The response."`
	RetryAfter int                  `json:"retryAfter,omitempty" minimum:"0" maximum:"1000000000" doc:"In seconds."`
}

type previewInput struct {
	ByName
	Body SampleFailure
}

func (s *Server) registerSubscriptions(routes huma.API) {
	handle(routes, call("GET /subscriptions/{name}/status", "get-subscription-status", "How a subscription is doing"), s.subscriptionStatus)
	handle(routes, withStatus(s.action("POST /subscriptions/{name}/run", "run-subscription", "Have its receive poll now"), http.StatusAccepted), s.runSubscription)
	handle(routes, needs(auth.Viewer, call("POST /retry-policies/{name}/preview", "preview-retry-policy", "What a policy does with a failure")), s.preview)
}

func (s *Server) subscriptionStatus(ctx context.Context, in *ByName) (status SubscriptionStatus, err error) {
	target := s.Catalog.Plan().Subscriptions[in.Name]
	if target == nil {
		return status, missing(catalog.Subscriptions, in.Name)
	}
	health, err := s.Member.Health(ctx)
	status = stateOf(target, health)
	for count, filter := range map[*int64]exchange.Filter{&status.Pending: {Status: exchange.Pending}, &status.Waiting: {Waiting: true}, &status.NeedsAttention: {NeedsAttention: true}} {
		if filter.Subscription = in.Name; err == nil {
			*count, err = s.Store.Count(ctx, filter)
		}
	}
	return status, err
}

// Polling is a poll that has been asked for.
type Polling struct {
	Node string `json:"node" doc:"The node that polls."`
}

func (s *Server) runSubscription(ctx context.Context, in *ByName) (Polling, error) {
	plan := s.Catalog.Newest(ctx)
	target := plan.Subscriptions[in.Name]
	if target == nil {
		return Polling{}, missing(catalog.Subscriptions, in.Name)
	} else if target.Receive == nil {
		return Polling{}, huma.Error409Conflict("it has no receive; it runs when a document reaches it")
	}
	health, err := s.Member.Health(ctx)
	if err != nil {
		return Polling{}, err
	}
	status := health.Status(plan.Sources[target.Receive.DataSource])
	return onNode[Polling](ctx, s, status.Node, probe{Source: target.Receive.DataSource, Receiver: in.Name})
}

func (s *Server) pollHere(p probe) (Polling, error) {
	if !s.Member.Supervisor.RunNow(p.Source, p.Receiver) {
		return Polling{}, huma.Error409Conflict("no node polls for it: it or its data source is paused, or every node is disabled")
	}
	return Polling{s.Node}, nil
}

func stateOf(target *catalog.Target, health cluster.Health) SubscriptionStatus {
	if hold, held := health.Holds[target.Name]; target.Paused {
		return SubscriptionStatus{State: "paused"}
	} else if held {
		return SubscriptionStatus{State: "held", Since: hold.Since, LastError: hold.LastError}
	}
	return SubscriptionStatus{State: "running"}
}

func (s *Server) preview(_ context.Context, in *previewInput) (Preview, error) {
	policy, sample := s.Catalog.Plan().Policies[in.Name], in.Body
	if policy == nil {
		return Preview{}, missing(catalog.RetryPolicies, in.Name)
	}
	failure := &exchange.Failure{Kind: cmp.Or(sample.Kind, exchange.KindOfHTTPStatus(sample.Status)), Message: sample.Message, Status: sample.Status, RetryAfter: time.Duration(sample.RetryAfter) * time.Second}
	preview := Preview{Delays: []string{}}
	for preview.Attempts = 1; ; preview.Attempts++ {
		decision := policy.Decide(failure, []byte(sample.Body), preview.Attempts)
		if preview.Attempts == 1 && decision.Rule >= 0 {
			preview.Rule = &decision.Rule
		}
		if !decision.Retry {
			return preview, nil
		}
		preview.Delays = append(preview.Delays, spec.Duration(decision.Delay).String())
	}
}
