package cli

import (
	"fmt"
	"math"

	"bitween/internal/api"
)

type statusCommand struct{ client }

func (c *statusCommand) Run(t *terminal) error {
	return show(&c.client, t, get("/overview"), func(o api.Overview) {
		t.printFields("Pending", o.Pending, "Needs attention", o.NeedsAttention)
		printSection(t, "SOURCE PROVIDER STATE ERROR", o.Sources, func(s api.SourceOverview) []any {
			return []any{s.Name, s.Provider, s.State, s.Error}
		})
		printSection(t, "GATEWAY STATE RATE/S ERROR", o.Gateways, func(g api.GatewayOverview) []any {
			return []any{g.Name, g.State, tenths(g.Rate), g.Error}
		})
		printSection(t, "SUBSCRIPTION STATE RATE/S FAILED/S PENDING OLDEST ERROR", o.Subscriptions, func(s api.SubscriptionOverview) []any {
			return []any{s.Name, s.State, tenths(s.Rate), tenths(s.FailureRate), s.Pending, s.OldestPendingAt, s.Error}
		})
	})
}

func printSection[T any](t *terminal, heading string, items []T, row func(T) []any) {
	if len(items) > 0 {
		fmt.Fprintln(t.out)
		printTable(t, heading, items, row)
	}
}

func tenths(rate float64) float64 { return math.Round(rate*10) / 10 }
