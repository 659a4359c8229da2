package pipeline

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/routing"
)

const (
	// mappingTime is how long mapped jobs wait for the rest of their batch.
	mappingTime = 50 * time.Millisecond
	// sendBytes bounds the bodies of a batch, before mapping and after.
	sendBytes = 2 << 20
)

// attempt maps and sends a batch, and passes the results on to be recorded. It
// returns the jobs that it has not begun, if mapping is slow or its outputs large.
func (p *Pipeline) attempt(l *lane, jobs []*job) (untouched []*job) {
	plan := p.catalog.Plan()
	target := plan.Subscriptions[l.subscription]
	mapped, messages, untouched := p.mapSome(plan, target, jobs)
	results := p.send(target, messages)
	done := p.takeResults(l, target, mapped, results)
	for _, j := range done {
		if !j.outcome.Postponed {
			p.conclude(j, plan, target)
		}
	}
	p.finish(target, done...)
	return untouched
}

// mapSome makes a message for each mapped job, and finishes those that have nothing to send.
func (p *Pipeline) mapSome(plan *catalog.Plan, target *catalog.Target, jobs []*job) (mapped []*job, messages []adapter.Outgoing, untouched []*job) {
	mapped = make([]*job, 0, len(jobs))
	messages = make([]adapter.Outgoing, 0, len(jobs))
	start, bytes := time.Now(), 0
	for i, j := range jobs {
		if time.Since(start) >= mappingTime || bytes >= sendBytes {
			return mapped, messages, jobs[i:]
		}
		if p.tracer != nil {
			j.trace, j.endSpan = p.tracer.Deliver(j.scope.Document, &j.outcome)
		}
		wanted, err := j.makeOutput(plan, target)
		switch {
		case err != nil:
			j.outcome.Failure = exchange.AsFailure(err, exchange.BadExpression)
			p.conclude(j, plan, target)
			p.finish(target, j)
		case !wanted:
			j.outcome.Status = exchange.Skipped
			j.outcome.Finished = time.Now()
			p.finish(target, j)
		default:
			mapped = append(mapped, j)
			messages = append(messages, j.outgoing())
			bytes += j.resultSize()
		}
	}
	return mapped, messages, nil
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

// takeResults puts each result in its job and before the breaker, and returns the jobs that are to be recorded.
func (p *Pipeline) takeResults(l *lane, target *catalog.Target, jobs []*job, results []adapter.Result) (done []*job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	done = jobs[:0]
	for i, result := range results {
		if result.Err != nil && p.sending.Err() != nil {
			continue // cut short by shutting down, it has not failed: it stays owed
		}
		outcome := &jobs[i].outcome
		outcome.Response, outcome.Notes = result.Response, result.Notes
		if result.Err != nil {
			outcome.Failure = exchange.AsFailure(result.Err, exchange.Unconfirmed)
		}
		outcome.Postponed = l.judge(outcome.Chain, outcome.Failure)
		if outcome.Failure == nil && result.Incomplete != nil && target.PassesResponseOn {
			outcome.Failure = result.Incomplete
		} else if result.Incomplete != nil {
			outcome.Notes = append(outcome.Notes, result.Incomplete.Message)
		}
		done = append(done, jobs[i])
	}
	return done
}

// conclude settles a job's status, and adds what follows: a retry, or the next steps.
func (p *Pipeline) conclude(j *job, plan *catalog.Plan, target *catalog.Target) {
	outcome, document := &j.outcome, j.scope.Document
	j.scope = nil // lets the decoded document go while the result waits to be recorded
	outcome.Finished = time.Now()
	if outcome.Failure == nil {
		outcome.Status = exchange.Succeeded
		routing.Router{Plan: plan, NewID: p.store.NewID}.Continue(outcome, target, document)
		return
	}
	outcome.Status = outcome.Failure.Outcome()
	if target == nil {
		return
	}
	response := cmp.Or(outcome.Response, &exchange.File{})
	if decision := target.Policy.Decide(outcome.Failure, response.Body, outcome.Number); decision.Retry {
		delay := decision.Earliest + rand.N(decision.Latest-decision.Earliest+1)
		outcome.Retry = &exchange.Work{Attempt: outcome.Attempt.Retry(p.store.NewID()), Due: outcome.Finished.Add(delay)}
	}
}
