package pipeline

import (
	"slices"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// job is an attempt in memory.
type job struct {
	lane    *lane
	weight  int
	scope   *expr.Scope
	outcome exchange.Outcome
}

func (j *job) resultSize() (bytes int) {
	for _, file := range []*exchange.File{j.outcome.Output, j.outcome.Response} {
		if file != nil {
			bytes += len(file.Body)
		}
	}
	return bytes
}

// mappingTime is how long mapped jobs wait for the rest of their batch.
const mappingTime = 50 * time.Millisecond

// run maps and sends a batch, and passes the results on to be recorded. If
// mapping is slow, or its outputs large, it returns the jobs that it has not begun.
func (p *Pipeline) run(subscription string, jobs []*job) (untouched []*job) {
	plan := p.catalog.Plan()
	target := plan.Subscriptions[subscription]
	toSend, messages := make([]*job, 0, len(jobs)), make([]adapter.Outgoing, 0, len(jobs))
	start, bytes := time.Now(), 0
	for len(jobs) > 0 && time.Since(start) < mappingTime && bytes < sendBytes {
		j := jobs[0]
		jobs = jobs[1:]
		switch wanted, err := j.makeOutput(plan, target); {
		case err != nil:
			p.finished.Put(p.conclude(j, target, adapter.Result{Err: err}))
		case !wanted:
			j.outcome.Status, j.outcome.Finished = exchange.Skipped, time.Now()
			p.finished.Put(j)
		default:
			toSend, messages, bytes = append(toSend, j), append(messages, j.outgoing()), bytes+j.resultSize()
		}
	}
	concluded := toSend[:0]
	for i, result := range p.send(target, messages) {
		// A send that shutting down cut short has not failed: it stays owed.
		if result.Err == nil || p.sending.Err() == nil {
			concluded = append(concluded, p.conclude(toSend[i], target, result))
		}
	}
	p.finished.Put(concluded...)
	return jobs
}

// makeOutput reports false if the subscription turns out not to want the document.
func (j *job) makeOutput(plan *catalog.Plan, target *catalog.Target) (wanted bool, err error) {
	document, delivery := j.scope.Document, &j.outcome.Delivery
	if target == nil || target.InformationType != document.InformationType {
		return false, exchange.Fail(exchange.Misconfigured, "there is no longer a subscription %q that takes %q", delivery.Subscription, document.InformationType)
	}
	if delivery.Undecided {
		_, matched, failure := plan.CandidateFor(delivery.Gateway, target).Match(j.scope)
		if failure != nil {
			return false, failure
		}
		if !matched {
			return false, nil
		}
		delivery.Undecided = false
	}

	if target.Map == nil {
		delivery.Output, delivery.PassedThrough = &exchange.File{ContentType: document.ContentType, Body: document.Body}, true
	} else {
		value, found, err := target.Map.Optional(j.scope)
		if err == nil && !found {
			return false, nil
		}
		var body []byte
		if err == nil {
			body, err = target.Writer.Encode(value)
		}
		if err != nil {
			return false, exchange.Fail(exchange.BadExpression, "map: %s", err)
		}
		delivery.Output = &exchange.File{ContentType: target.Writer.ContentType(), Body: body}
	}

	if delivery.SentDigest != 0 && delivery.SentDigest != exchange.DigestOf(delivery.Output.Body) {
		// Under the old id the receiver would drop it as a repeat. Map again, since the output may hold the id.
		delivery.MessageID, delivery.SentDigest, delivery.Output = delivery.ID, 0, nil
		return j.makeOutput(plan, target)
	}
	return true, nil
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
	return out
}

func (p *Pipeline) send(target *catalog.Target, messages []adapter.Outgoing) []adapter.Result {
	if len(messages) == 0 || target.Destination == nil {
		return make([]adapter.Result, len(messages))
	}
	if err := p.standing.Await(p.sending); err != nil {
		return slices.Repeat([]adapter.Result{{Err: err}}, len(messages))
	}
	if target.Adapter.Provider == "" {
		return target.Destination.Send(p.sending, nil, messages)
	}
	connection, giveBack, err := p.outlets.Borrow(p.sending, target.Delivery.DataSource)
	if err != nil {
		return slices.Repeat([]adapter.Result{{Err: exchange.AsFailure(err, exchange.Unreachable)}}, len(messages))
	}
	defer giveBack()
	return target.Destination.Send(p.sending, connection, messages)
}

// conclude writes a result into its job, with the retry that it earns.
func (p *Pipeline) conclude(j *job, target *catalog.Target, result adapter.Result) *job {
	outcome := &j.outcome
	j.scope = nil // lets the decoded document go while the result waits to be recorded
	outcome.Status, outcome.Finished, outcome.Response, outcome.Notes = exchange.Succeeded, time.Now(), result.Response, result.Notes
	if result.Err != nil {
		outcome.Failure = exchange.AsFailure(result.Err, exchange.Unconfirmed)
		outcome.Status = outcome.Failure.Outcome()
		if delay, again := retryDelay(target, &outcome.Delivery); again {
			outcome.Retry = &exchange.Work{Attempt: outcome.Attempt.Retry(p.store.NewID()), Due: outcome.Finished.Add(delay)}
		}
	}
	return j
}
