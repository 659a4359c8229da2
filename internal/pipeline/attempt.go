package pipeline

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/routing"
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

const (
	// mappingTime is how long mapped jobs wait for the rest of their batch.
	mappingTime = 50 * time.Millisecond
	// maxDepth ends a loop of next and publishAs that conditions let go on.
	maxDepth = 16
)

// run maps and sends a batch, and passes the results on to be recorded. It
// returns the jobs that it has not begun, if mapping is slow or its outputs large.
func (p *Pipeline) run(l *lane, jobs []*job) (untouched []*job) {
	plan := p.catalog.Plan()
	target := plan.Subscriptions[l.subscription]
	toSend, messages := make([]*job, 0, len(jobs)), make([]adapter.Outgoing, 0, len(jobs))
	start, bytes := time.Now(), 0
	for len(jobs) > 0 && time.Since(start) < mappingTime && bytes < sendBytes {
		j := jobs[0]
		if jobs = jobs[1:]; p.tracer != nil {
			j.trace, j.endSpan = p.tracer.Deliver(j.scope.Document, &j.outcome)
		}
		switch wanted, err := j.makeOutput(plan, target); {
		case err != nil:
			j.outcome.Failure = exchange.AsFailure(err, exchange.BadExpression)
			p.finish(target, p.conclude(j, plan))
		case !wanted:
			j.outcome.Status, j.outcome.Finished = exchange.Skipped, time.Now()
			p.finish(target, j)
		default:
			toSend, messages, bytes = append(toSend, j), append(messages, j.outgoing()), bytes+j.resultSize()
		}
	}
	done := p.takeResults(l, target, toSend, p.send(target, messages))
	for _, j := range done {
		if !j.outcome.Postponed {
			p.conclude(j, plan)
		}
	}
	p.finish(target, done...)
	return jobs
}

func (p *Pipeline) takeResults(l *lane, target *catalog.Target, jobs []*job, results []adapter.Result) (done []*job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	done = jobs[:0]
	for i, result := range results {
		if result.Err != nil && p.sending.Err() != nil {
			continue // cut short by shutting down, it has not failed: it stays owed
		}
		outcome := &jobs[i].outcome
		if outcome.Response, outcome.Notes = result.Response, result.Notes; result.Err != nil {
			outcome.Failure = exchange.AsFailure(result.Err, exchange.Unconfirmed)
		}
		outcome.Postponed, done = l.judge(outcome.Chain, outcome.Failure), append(done, jobs[i])
		if outcome.Failure == nil && result.Incomplete != nil && target.PassesResponseOn {
			outcome.Failure = result.Incomplete
		} else if result.Incomplete != nil {
			outcome.Notes = append(outcome.Notes, result.Incomplete.Message)
		}
	}
	return done
}

// decide runs again what failed before the commit.
func (j *job) decide(plan *catalog.Plan, target *catalog.Target) (wanted bool, err error) {
	attempt := &j.outcome.Attempt
	if attempt.Parent.IsZero() {
		if _, matched, failure := plan.CandidateFor(attempt, j.scope.Document).Match(j.scope); failure != nil {
			return false, failure
		} else if !matched {
			return false, nil
		}
	}
	_, err = target.OrderKey(j.scope)
	attempt.Undecided = err != nil
	return err == nil, err
}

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

	if delivery.Output, err = target.Output(j.scope); delivery.Output == nil {
		return false, err
	}
	delivery.PassedThrough = target.Map == nil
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
	if j.endSpan != nil {
		tracing.Carry(&out.Envelope, j.trace)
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
	if len(target.Adapter.Providers) == 0 {
		return target.Destination.Send(p.sending, nil, messages)
	}
	connection, giveBack, err := p.outlets.Borrow(p.sending, target.Delivery.DataSource)
	if err != nil {
		return slices.Repeat([]adapter.Result{{Err: exchange.AsFailure(err, exchange.Unreachable)}}, len(messages))
	}
	defer giveBack()
	return target.Destination.Send(p.sending, connection, messages)
}

// conclude settles a job's status, and adds what follows: a retry, or the next steps.
func (p *Pipeline) conclude(j *job, plan *catalog.Plan) *job {
	outcome, target := &j.outcome, plan.Subscriptions[j.outcome.Subscription]
	document := j.scope.Document
	j.scope = nil // lets the decoded document go while the result waits to be recorded
	if outcome.Status, outcome.Finished = exchange.Succeeded, time.Now(); outcome.Failure == nil {
		routing.Router{Plan: plan, NewID: p.store.NewID}.Continue(outcome, target, document)
		return j
	}
	if outcome.Status = outcome.Failure.Outcome(); target == nil {
		return j
	}
	response := cmp.Or(outcome.Response, &exchange.File{})
	if decision := target.Policy.Decide(outcome.Failure, response.Body, outcome.Number); decision.Retry {
		delay := decision.Earliest + rand.N(decision.Latest-decision.Earliest+1)
		outcome.Retry = &exchange.Work{Attempt: outcome.Attempt.Retry(p.store.NewID()), Due: outcome.Finished.Add(delay)}
	}
	return j
}
