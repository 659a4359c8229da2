// Package alerts puts Bitween's own troubles on the internal bus, as documents
// that any subscription can send on. While none takes them, none is made.
package alerts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/cluster"
	"bitween/internal/exchange"
	"bitween/internal/intake"
	"bitween/internal/supervisor"
)

// Store is what alerts need of the store.
type Store interface {
	// Unalerted marks as Silent what came of a document of the type except.
	Unalerted(ctx context.Context, except string, most int) ([]exchange.Concern, error)
	MarkAlerted(ctx context.Context, concerns []exchange.Concern) error
}

// Alerter is used by one goroutine.
type Alerter struct {
	Store   Store
	Catalog *catalog.Catalog
	Intake  *intake.Intake
	Member  *cluster.Member

	lastSent map[string]time.Time
	// The data sources and subscriptions that were last reported to be in trouble.
	down, held map[string]bool
}

// Alert is the document.
type Alert struct {
	Kind    string    `json:"kind"`
	Summary string    `json:"summary"`
	At      time.Time `json:"at"`
	Items   []Item    `json:"items"`
}

// Item is one subscription, gateway or data source in an Alert.
type Item struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	// For needsAttention: how many, and the id of the first.
	Count int    `json:"count,omitempty"`
	First string `json:"first,omitempty"`
}

const (
	// spacing is the least time between two alerts of one kind. What happens meanwhile goes into the next.
	spacing = time.Minute
	// downAfter keeps a reconnect from being an alert.
	downAfter    = 3 * time.Second
	mostConcerns = 100_000
)

// Raise sends the alerts that are due.
func (a *Alerter) Raise(ctx context.Context) error {
	plan := a.Catalog.Plan()
	if len(plan.Types[catalog.AlertType].Bus.Candidates) == 0 {
		return nil
	}
	if a.lastSent == nil {
		a.lastSent = map[string]time.Time{}
		a.down = map[string]bool{}
		a.held = map[string]bool{}
	}
	health, err := a.Member.Health(ctx)
	if err != nil {
		return err
	}
	sources, subscriptions := map[string]string{}, map[string]string{}
	for name, source := range plan.Sources {
		status := health.Status(source)
		if healthy := status.State == supervisor.Connected || status.State == supervisor.Paused; !healthy && (a.down[name] || status.LastError != nil && time.Since(status.Since) > downAfter) {
			sources[name] = cmp.Or(status.LastError, &supervisor.Incident{Message: string(status.State)}).Message
		}
	}
	for name, hold := range health.Holds {
		if target := plan.Subscriptions[name]; target != nil && target.InformationType != catalog.AlertType {
			subscriptions[name] = hold.LastError
		}
	}
	return errors.Join(
		a.raiseChanges(ctx, a.down, sources, "dataSourceDown", "Data source down", "dataSourceBack", "Data source back"),
		a.raiseChanges(ctx, a.held, subscriptions, "destinationHeld", "Destination down, work held", "destinationBack", "Destination back"),
		a.raiseAttention(ctx))
}

// raiseChanges reports what is in trouble and was not, and the reverse.
func (a *Alerter) raiseChanges(ctx context.Context, reported map[string]bool, troubled map[string]string, badKind, badTitle, goodKind, goodTitle string) error {
	var worse, better []Item
	for _, name := range slices.Sorted(maps.Keys(troubled)) {
		if !reported[name] {
			worse = append(worse, Item{Name: name, Detail: troubled[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reported)) {
		if _, still := troubled[name]; !still {
			better = append(better, Item{Name: name})
		}
	}
	sent, err := a.send(ctx, badKind, badTitle, worse)
	for _, item := range sent {
		reported[item.Name] = true
	}
	sent, otherErr := a.send(ctx, goodKind, goodTitle, better)
	for _, item := range sent {
		delete(reported, item.Name)
	}
	return errors.Join(err, otherErr)
}

func (a *Alerter) raiseAttention(ctx context.Context) error {
	const kind = "needsAttention"
	if time.Since(a.lastSent[kind]) < spacing {
		return nil
	}
	concerns, err := a.Store.Unalerted(ctx, catalog.AlertType, mostConcerns)
	if err != nil || len(concerns) == 0 {
		return err
	}
	var items []Item
	count := 0
	for _, concern := range concerns {
		if concern.Silent {
			continue
		}
		name := cmp.Or(concern.Where, "the bus")
		i := slices.IndexFunc(items, func(item Item) bool { return item.Name == name && item.Detail == concern.What })
		if i < 0 {
			i = len(items)
			items = append(items, Item{Name: name, Detail: concern.What, First: concern.ID.String()})
		}
		items[i].Count++
		count++
	}
	// Sent first, so that a crash in between repeats an alert rather than losing it.
	if _, err := a.send(ctx, kind, fmt.Sprintf("Needs attention (%d)", count), items); err != nil {
		return err
	}
	return a.Store.MarkAlerted(ctx, concerns)
}

// send returns the items if it has sent them.
func (a *Alerter) send(ctx context.Context, kind, title string, items []Item) ([]Item, error) {
	if len(items) == 0 || time.Since(a.lastSent[kind]) < spacing {
		return nil, nil
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name
	}
	body, _ := json.Marshal(Alert{kind, title + ": " + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "), time.Now().UTC(), items})
	plan := a.Catalog.Plan()
	item := a.Intake.FromBus(plan, plan.Types[catalog.AlertType], exchange.Message{Body: body, Envelope: exchange.Envelope{ContentType: "application/json"}})
	if err := a.Intake.Commit(ctx, item); err != nil {
		return nil, err
	}
	a.lastSent[kind] = time.Now()
	return items, nil
}
