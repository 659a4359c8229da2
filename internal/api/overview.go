package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/catalog"
	"bitween/internal/spec"
	"bitween/internal/supervisor"
	"bitween/internal/traffic"
)

// Overview is the whole installation as it is now. Rates are for a second, over the last fifteen.
type Overview struct {
	Pending        int64                  `json:"pending"`
	NeedsAttention int64                  `json:"needsAttention"`
	Sources        []SourceOverview       `json:"sources" nullable:"false"`
	Gateways       []GatewayOverview      `json:"gateways" nullable:"false"`
	Subscriptions  []SubscriptionOverview `json:"subscriptions" nullable:"false"`
}

// SourceOverview is a data source's part of an Overview.
type SourceOverview struct {
	Name     string           `json:"name"`
	Provider string           `json:"provider"`
	State    supervisor.State `json:"state" enum:"connecting,connected,disconnected,degraded,blocked,paused,unassigned"`
	Error    string           `json:"error,omitempty"`
}

// GatewayOverview is a gateway's.
type GatewayOverview struct {
	Name            string   `json:"name"`
	Kind            string   `json:"kind" enum:"bus,api,receive" doc:"The endpoint of a receive is its subscription."`
	InformationType string   `json:"informationType"`
	DataSource      string   `json:"dataSource,omitempty"`
	Endpoint        string   `json:"endpoint,omitempty"`
	State           string   `json:"state" enum:"running,paused,waiting,failing"`
	Error           string   `json:"error,omitempty"`
	Rate            float64  `json:"rate"`
	Subscriptions   []string `json:"subscriptions" nullable:"false" doc:"Those that its routes, or their own filters, lead its documents to."`
}

// SubscriptionOverview is a subscription's.
type SubscriptionOverview struct {
	Name            string    `json:"name"`
	InformationType string    `json:"informationType"`
	State           string    `json:"state" enum:"running,held,paused"`
	Error           string    `json:"error,omitempty"`
	Rate            float64   `json:"rate"`
	FailureRate     float64   `json:"failureRate"`
	Pending         int64     `json:"pending"`
	OldestPendingAt time.Time `json:"oldestPendingAt,omitzero"`
	Adapter         string    `json:"adapter,omitempty"`
	DataSource      string    `json:"dataSource,omitempty"`
	Destination     string    `json:"destination,omitempty" doc:"Where it sends, in a few words."`
	Next            string    `json:"next,omitempty"`
	PublishAs       string    `json:"publishAs,omitempty"`
}

// Stats is all nodes' traffic over time.
type Stats struct {
	StepSeconds int     `json:"stepSeconds"`
	Points      []Point `json:"points" nullable:"false" doc:"One for each step, oldest first."`
}

// Point is one step of Stats.
type Point struct {
	At time.Time `json:"at" doc:"The step's start."`
	traffic.Counts
	Pending    int64   `json:"pending" doc:"The most deliveries that were seen pending."`
	LatencyP50 float64 `json:"latencyP50Ms,omitempty" doc:"From accepting a document to its delivery, rounded up by at most 41%."`
	LatencyP99 float64 `json:"latencyP99Ms,omitempty"`
}

type statsInput struct {
	Range string `query:"range" default:"15m" enum:"15m,1h,24h,7d"`
}

var ranges = map[string]struct{ span, step time.Duration }{
	"15m": {15 * time.Minute, 5 * time.Second}, "1h": {time.Hour, 30 * time.Second}, "24h": {24 * time.Hour, 10 * time.Minute}, "7d": {7 * 24 * time.Hour, time.Hour},
}

func (s *Server) registerOverview(routes huma.API) {
	handle(routes, call("GET /overview", "get-overview", "Every data source, gateway and subscription with its state and rate"), s.overview)
	handle(routes, call("GET /stats", "get-stats", "Traffic over time"), s.stats)
}

func (s *Server) stats(ctx context.Context, in *statsInput) (Stats, error) {
	step := ranges[in.Range].step
	start, series, err := s.Traffic.Series(ctx, ranges[in.Range].span, step)
	stats := Stats{int(step.Seconds()), make([]Point, len(series))}
	for i, totals := range series {
		millis := func(q float64) float64 { return float64(totals.Latencies.Quantile(q).Microseconds()/100) / 10 }
		stats.Points[i] = Point{start.Add(time.Duration(i) * step).UTC(), totals.Counts, totals.Pending, millis(0.5), millis(0.99)}
	}
	return stats, err
}

func (s *Server) overview(ctx context.Context, _ *struct{}) (Overview, error) {
	plan := s.Catalog.Plan()
	health, healthErr := s.Member.Health(ctx)
	recent, recentErr := s.Traffic.Recent(ctx)
	backlog, backlogErr := s.Traffic.Backlog(ctx)
	concerns, err := s.Store.CountAttention(ctx)
	o := Overview{NeedsAttention: concerns, Sources: []SourceOverview{}, Gateways: []GatewayOverview{}, Subscriptions: []SubscriptionOverview{}}
	endpoints := map[string]supervisor.EndpointStatus{}
	for _, name := range slices.Sorted(maps.Keys(plan.Sources)) {
		status := health.Status(plan.Sources[name])
		o.Sources = append(o.Sources, SourceOverview{name, plan.Sources[name].Provider, status.State, messageIf(status.State != supervisor.Connected, status.LastError)})
		for _, endpoint := range status.Endpoints {
			endpoints[endpoint.Gateway] = endpoint
		}
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Gateways)) {
		o.Gateways = append(o.Gateways, gatewayOverview(plan.Gateways[name], endpoints[name], recent.Gateways[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Subscriptions)) {
		one := subscriptionOverview(plan.Subscriptions[name], recent.Subscriptions[name], backlog[name])
		status := stateOf(plan.Subscriptions[name], health)
		one.State, one.Error = status.State, status.LastError
		o.Subscriptions, o.Pending = append(o.Subscriptions, one), o.Pending+one.Pending
	}
	return o, cmp.Or(err, healthErr, recentErr, backlogErr)
}

func messageIf(isCurrent bool, incident *supervisor.Incident) string {
	if !isCurrent || incident == nil {
		return ""
	}
	return incident.Message
}

func perSecond(count int64) float64 { return float64(count) / traffic.RateSpan.Seconds() }

func gatewayOverview(g *catalog.Gateway, endpoint supervisor.EndpointStatus, counts traffic.Counts) GatewayOverview {
	o := GatewayOverview{
		Name: g.Name, Kind: "bus", InformationType: g.InformationType, DataSource: g.DataSource, Endpoint: g.Endpoint,
		State: "running", Rate: perSecond(counts.Accepted + counts.Duplicates + counts.Parked), Subscriptions: []string{},
	}
	if g.API != nil {
		o.Kind = "api"
	} else if g.Receiver != nil {
		o.Kind = "receive"
	}
	switch {
	case g.Paused || endpoint.State == supervisor.Stopped:
		o.State = "paused"
	case endpoint.State == supervisor.Waiting:
		o.State = "waiting"
	case endpoint.State == supervisor.Failing || endpoint.State == supervisor.Holding:
		o.State, o.Error = "failing", messageIf(true, endpoint.LastError)
	}
	for _, candidate := range g.Candidates {
		o.Subscriptions = append(o.Subscriptions, candidate.Subscription)
	}
	slices.Sort(o.Subscriptions)
	o.Subscriptions = slices.Compact(o.Subscriptions)
	return o
}

func subscriptionOverview(t *catalog.Target, counts traffic.Counts, backlog traffic.Backlog) SubscriptionOverview {
	o := SubscriptionOverview{
		Name: t.Name, InformationType: t.InformationType, Rate: perSecond(counts.Delivered), FailureRate: perSecond(counts.Failed),
		Pending: backlog.Count, OldestPendingAt: backlog.Oldest, Next: t.Next, PublishAs: t.PublishAs,
	}
	if t.Delivery != nil {
		o.Adapter, o.DataSource, o.Destination = t.Delivery.Adapter, t.Delivery.DataSource, spec.Label(t.Destination, t.Delivery.Settings)
	}
	return o
}
