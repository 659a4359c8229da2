package pipeline

import (
	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/tracing"
)

// job is an attempt in memory.
type job struct {
	lane    *lane
	weight  int
	scope   *expr.Scope
	outcome exchange.Outcome
	// begun is set once the store has it as this run's.
	begun bool
	// Both are zero while tracing is off.
	trace   exchange.Trace
	endSpan func()
}

func (j *job) resultSize() (bytes int) {
	for _, file := range []*exchange.File{j.outcome.Output, j.outcome.Response} {
		if file != nil {
			bytes += len(file.Body)
		}
	}
	return bytes
}

// sequels is the work that was committed with a job's result.
func (j *job) sequels() (work []exchange.Work) {
	if j.outcome.Retry != nil {
		work = append(work, *j.outcome.Retry)
	}
	if j.outcome.Next != nil {
		work = append(work, j.outcome.Next.Work)
	}
	if j.outcome.Published != nil {
		work = append(work, j.outcome.Published.Work...)
	}
	return work
}

// maxDepth ends a loop of next and publishAs that conditions let go on.
const maxDepth = 16

// makeOutput reports false if the subscription turns out not to want the document.
func (j *job) makeOutput(plan *catalog.Plan, target *catalog.Target) (wanted bool, err error) {
	document, delivery := j.scope.Document, &j.outcome.Delivery
	if target == nil || delivery.Input.IsZero() && target.InformationType != document.InformationType {
		return false, exchange.Fail(exchange.Misconfigured, "there is no longer a subscription %q that takes %q", delivery.Subscription, document.InformationType)
	}
	if delivery.Depth > maxDepth {
		return false, exchange.Fail(exchange.Misconfigured, "this journey has gone through more than %d steps of next and publishAs; look for a loop", maxDepth)
	}
	if delivery.Undecided {
		if wanted, err := j.decide(plan, target); !wanted {
			return false, err
		}
	}

	delivery.Output, err = target.Output(j.scope)
	if delivery.Output == nil {
		return false, err
	}
	delivery.PassedThrough = target.Map == nil
	if delivery.SentDigest != 0 && delivery.SentDigest != exchange.DigestOf(delivery.Output.Body) {
		// Under the old id the receiver would drop it as a repeat. Map again, since the output may hold the id.
		delivery.MessageID = delivery.ID
		delivery.SentDigest, delivery.Output = 0, nil
		return j.makeOutput(plan, target)
	}
	return true, nil
}

// decide runs again what failed before the commit.
func (j *job) decide(plan *catalog.Plan, target *catalog.Target) (wanted bool, err error) {
	attempt := &j.outcome.Attempt
	if attempt.Parent.IsZero() {
		_, matched, failure := plan.CandidateFor(attempt, j.scope.Document).Match(j.scope)
		if failure != nil {
			return false, failure
		}
		if !matched {
			return false, nil
		}
	}
	_, err = target.OrderKey(j.scope)
	attempt.Undecided = err != nil
	return err == nil, err
}

func (j *job) outgoing() adapter.Outgoing {
	document, delivery := j.scope.Document, &j.outcome.Delivery
	out := adapter.Outgoing{Scope: j.scope, Message: exchange.Message{
		MessageID: delivery.MessageID.String(), CorrelationID: document.CorrelationID, Body: delivery.Output.Body,
		Envelope: exchange.Envelope{ContentType: delivery.Output.ContentType, Headers: document.Headers},
	}}
	if delivery.PassedThrough {
		out.ContentEncoding, out.MessageType = document.ContentEncoding, document.MessageType
	}
	if j.endSpan != nil {
		tracing.Carry(&out.Envelope, j.trace)
	}
	return out
}
