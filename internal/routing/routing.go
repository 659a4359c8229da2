// Package routing reads a document and says what work it owes. It touches
// nothing: intake and the pipeline commit what it gives them.
package routing

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/schema"
)

// Router routes by one Plan.
type Router struct {
	Plan  *catalog.Plan
	NewID func() exchange.ID
}

// Admit fills in an arrival's document and its work or, where the inlet splits,
// its parts. It returns the scope of each of the arrival's Routed.
func (r Router) Admit(arrival *exchange.Arrival, inlet *catalog.Inlet) []*expr.Scope {
	if inlet.SplitAt != nil && arrival.Document.Part == 0 {
		return r.split(arrival, inlet)
	}
	return []*expr.Scope{r.route(arrival, inlet)}
}

func read(scope *expr.Scope, inlet *catalog.Inlet) error {
	if !inlet.Decodes {
		return inlet.Type.Decoder.Check(&scope.Document.Message)
	}
	if inlet.Type.Schema == nil {
		return scope.Check()
	}
	value, err := scope.Input()
	if err != nil {
		return err
	}
	return inlet.Type.Schema.Check(value, inlet.Type.HasOnlyText())
}

func invalidate(arrival *exchange.Arrival, cause string) {
	arrival.Document.Status = exchange.Invalid
	arrival.Document.Error = cause
	arrival.NeedsAttention = true
}

func (r Router) route(arrival *exchange.Arrival, inlet *catalog.Inlet) *expr.Scope {
	document := arrival.Document
	document.InformationType, document.Status = inlet.Type.Name, exchange.Unrouted
	scope := expr.NewScope(document, inlet.Type.Decoder).For(r.Plan.PartnerValue(document.Partner))
	err := read(scope, inlet)
	// A document that breaks its schema is just the one that someone will search for.
	if _, broken := errors.AsType[schema.Violations](err); err == nil || broken {
		promote(scope, inlet.Type.Promoted)
	}
	if err != nil {
		invalidate(arrival, err.Error())
		return scope
	}
	for _, i := range inlet.Sieve.Sift(scope) {
		candidate := &inlet.Candidates[i]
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
		attempt.Partner = partner
		attempt.Depth = document.Depth
		attempt.Undecided = !matched
		work := r.owe(attempt, forPartner)
		if !candidate.IsFilter && r.Plan.Holds(gateway) {
			work.Due = time.Time{}
		}
		arrival.Work = append(arrival.Work, work)
		document.Status = exchange.Routed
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
		attempt.Partner = outcome.Partner
		attempt.Parent = outcome.ID
		attempt.Input = attempt.ID
		attempt.Depth = outcome.Depth + 1
		scope := expr.NewScope(document.WithInput(result), r.Plan.Types[next.InformationType].Decoder).For(r.Plan.PartnerValue(attempt.Partner))
		outcome.Next = &exchange.Step{Work: r.owe(attempt, scope), Input: result}
	}
	if published := r.Plan.Types[target.PublishAs]; published != nil {
		outcome.Published = &exchange.Arrival{Document: &exchange.Document{
			ID: r.NewID(), Entry: exchange.Entry{Gateway: published.Bus.Gateway}, Message: document.WithInput(result).Message,
			Lineage: exchange.Lineage{Journey: document.Root(), Parent: outcome.ID, Depth: outcome.Depth + 1},
		}}
		outcome.Published.Document.MessageID, outcome.Published.Document.Part = "", 0
		r.route(outcome.Published, &published.Bus)
	}
}
