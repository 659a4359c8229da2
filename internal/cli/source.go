package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"bitween/internal/api"
	"bitween/internal/catalog"
	"bitween/internal/supervisor"
)

type sourceCommands struct {
	Test     sourceTestCommand     `cmd:"" help:"Check a data source and its gateways' endpoints, consuming nothing."`
	Discover sourceDiscoverCommand `cmd:"" help:"List a broker's endpoints."`
	Status   sourceStatusCommand   `cmd:"" help:"Show how a data source is doing."`
	Pause    pauseCommand          `cmd:"" help:"Stop consuming from a data source."`
	Resume   pauseCommand          `cmd:"" help:"Consume from it again."`
}

// oneSource is embedded in each command about a data source.
type oneSource struct {
	Name string `arg:"" help:"The data source."`
	client
}

func (c *oneSource) path(call string) string {
	return "/data-sources/" + url.PathEscape(c.Name) + "/" + call
}

type onNode struct {
	// Not from BITWEEN_NODE, which names a server.
	Node string `env:"-" help:"The node to run it on."`
}

type sourceTestCommand struct {
	oneSource
	onNode
	File string `short:"f" help:"Test it as this configuration file has it, without saving."`
}

func (c *sourceTestCommand) Run(t *terminal) error {
	r, explain := post(c.path("test")), func(err error) error { return err }
	r.query = url.Values{"node": {c.Node}}
	if c.File != "" {
		file, err := catalog.ReadFile(c.File)
		if err != nil {
			return err
		}
		explain = file.Explain
		if r.body, err = json.Marshal(file.Tree); err != nil {
			return err
		}
	}
	tested, err := showAndKeep(&c.client, t, r, func(tested api.Tested) {
		for _, check := range tested.Checks {
			fmt.Fprintf(t.out, "%-8s %s: %s\n", check.Status, display(check.Name), display(check.Message))
		}
		fmt.Fprintf(t.out, "Run on node %s.\n", display(tested.Node))
	})
	if err == nil && !tested.OK {
		return errors.New("the test failed")
	}
	return explain(err)
}

type sourceDiscoverCommand struct {
	oneSource
	onNode
	Cursor string `help:"Go on from an earlier page."`
}

func (c *sourceDiscoverCommand) Run(t *terminal) error {
	r := get(c.path("discover"))
	r.query = url.Values{"cursor": {c.Cursor}, "node": {c.Node}}
	return show(&c.client, t, r, func(found api.Discovered) {
		printList(t, found.List, "No endpoint was found.", "ENDPOINT DEPTH GATEWAY", func(e api.FoundEndpoint) []any { return []any{e.Endpoint, e.Depth, e.Gateway} })
		fmt.Fprintf(t.err, "Run on node %s.\n", display(found.Node))
	})
}

type sourceStatusCommand struct {
	oneSource
}

func (c *sourceStatusCommand) Run(t *terminal) error {
	return show(&c.client, t, get(c.path("status")), func(status supervisor.SourceStatus) {
		t.printFields("State", status.State, "Since", status.Since, "Node", status.Node, "Reconnects", status.Reconnects, "Last error", describeIncident(status.LastError))
		if len(status.Endpoints) == 0 {
			return
		}
		fmt.Fprintln(t.out)
		printTable(t, "ENDPOINT GATEWAY STATE DEPTH RATE/S IN-FLIGHT RECEIVED DUPLICATES PARKED NO-KEY LAST-MESSAGE", status.Endpoints, func(e supervisor.EndpointStatus) []any {
			return []any{e.Endpoint, e.Gateway, e.State, e.Depth, e.Rate, e.InFlight, e.Received, e.Duplicates, e.Parked, e.WithoutKey, e.LastMessageAt}
		})
		for _, endpoint := range status.Endpoints {
			if endpoint.Advice != "" {
				fmt.Fprintf(t.out, "\n%s: %s\n", endpoint.Gateway, endpoint.Advice)
			}
		}
	})
}

func describeIncident(incident *supervisor.Incident) string {
	if incident == nil {
		return ""
	}
	return incident.Message + " (" + display(incident.At) + ")"
}
