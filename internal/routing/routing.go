// Package routing reads a document and says what work it owes. It touches
// nothing: intake and the pipeline commit what it gives them.
package routing

import (
	"cmp"
	"slices"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// Router routes by one Plan.
type Router struct {
	Plan  *catalog.Plan
	NewID func() exchange.ID
}

// Route fills in an arrival's document and its work, and returns the scope in which it was read.
func (r Router) Route(arrival *exchange.Arrival, inlet *catalog.Inlet) *expr.Scope {
	document := arrival.Document
	document.InformationType, document.Status = inlet.Type.Name, exchange.Unrouted
	scope := expr.NewScope(document, inlet.Type.Reader).For(r.Plan.PartnerValue(document.Partner))
	var err error
	if inlet.Decodes {
		_, err = scope.Input()
	} else {
		err = inlet.Type.Reader.Check(&document.Message)
	}
	if err != nil {
		document.Status, document.Error, arrival.NeedsAttention = exchange.Invalid, err.Error(), true
		return scope
	}
	promote(scope, inlet.Type.Promoted)
	for _, candidate := range inlet.Candidates {
		partner := cmp.Or(candidate.Partner, document.Partner)
		if partner != "" && slices.ContainsFunc(arrival.Work, func(w exchange.Work) bool { return w.Subscription == candidate.Subscription && w.Partner == partner }) {
			continue
		}
		forPartner := scope.For(r.Plan.PartnerValue(partner))
		gateway, matched, failure := candidate.Match(forPartner)
		if !matched && failure == nil {
			continue
		}
		// A condition that failed is owed too: the pipeline runs it again and records the failure.
		attempt := exchange.FirstAttempt(r.NewID(), document.ID, candidate.Subscription, gateway)
		attempt.Partner, attempt.Depth, attempt.Undecided = partner, document.Depth, !matched
		work := r.owe(attempt, forPartner)
		if !candidate.IsFilter && r.Plan.Holds(gateway) {
			work.Due = time.Time{}
		}
		arrival.Work, document.Status = append(arrival.Work, work), exchange.Routed
	}
	arrival.NeedsAttention = document.Status == exchange.Unrouted && inlet.FlagsUnrouted
	return scope
}

func (r Router) owe(attempt exchange.Attempt, scope *expr.Scope) exchange.Work {
	key, err := r.Plan.Subscriptions[attempt.Subscription].OrderKey(scope)
	if err != nil {
		attempt.Undecided = true
	} else if key != "" {
		attempt.OrderKey = exchange.DigestOf([]byte(attempt.Subscription + "\x00" + key))
	}
	return exchange.Work{Attempt: attempt, Due: time.Now()}
}

// Continue adds to a delivery that succeeded the steps that follow it.
func (r Router) Continue(outcome *exchange.Outcome, target *catalog.Target, document *exchange.Document) {
	result := cmp.Or(outcome.Response, outcome.Output)
	if next := r.Plan.Subscriptions[target.Next]; next != nil {
		attempt := exchange.FirstAttempt(r.NewID(), document.ID, next.Name, outcome.Gateway)
		attempt.Partner, attempt.Parent, attempt.Input, attempt.Depth = outcome.Partner, outcome.ID, attempt.ID, outcome.Depth+1
		scope := expr.NewScope(document.WithInput(result), r.Plan.Types[next.InformationType].Reader).For(r.Plan.PartnerValue(attempt.Partner))
		outcome.Next = &exchange.Step{Work: r.owe(attempt, scope), Input: result}
	}
	if published := r.Plan.Types[target.PublishAs]; published != nil {
		outcome.Published = &exchange.Arrival{Document: &exchange.Document{
			ID: r.NewID(), Entry: exchange.Entry{Gateway: published.Bus.Gateway}, Message: document.WithInput(result).Message,
			Lineage: exchange.Lineage{Journey: document.Root(), Parent: outcome.ID, Depth: outcome.Depth + 1},
		}}
		outcome.Published.Document.MessageID = ""
		r.Route(outcome.Published, &published.Bus)
	}
}
