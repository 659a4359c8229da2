package cli

import (
	"fmt"
	"net/url"

	"bitween/internal/supervisor"
)

type sourceCommands struct {
	Status sourceStatusCommand `cmd:"" help:"Show how a data source is doing."`
}

type sourceStatusCommand struct {
	Name string `arg:"" help:"The data source."`
	client
}

func (c *sourceStatusCommand) Run(t *terminal) error {
	return show(&c.client, t, get("/data-sources/"+url.PathEscape(c.Name)+"/status"), func(status supervisor.SourceStatus) {
		t.printFields("State", status.State, "Since", status.Since, "Node", status.Node, "Reconnects", status.Reconnects, "Last error", describeIncident(status.LastError))
		if len(status.Endpoints) == 0 {
			return
		}
		fmt.Fprintln(t.out)
		printTable(t, "ENDPOINT GATEWAY STATE RATE/S IN-FLIGHT RECEIVED DUPLICATES PARKED NO-KEY LAST-MESSAGE", status.Endpoints, func(e supervisor.EndpointStatus) []any {
			return []any{e.Endpoint, e.Gateway, e.State, e.Rate, e.InFlight, e.Received, e.Duplicates, e.Parked, e.WithoutKey, e.LastMessageAt}
		})
	})
}

func describeIncident(incident *supervisor.Incident) string {
	if incident == nil {
		return ""
	}
	return incident.Message + " (" + display(incident.At) + ")"
}
