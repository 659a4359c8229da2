package pipeline

import (
	"context"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/batch"
)

const sweepInterval = time.Minute

// RequestSweep has the pipeline look in the store for work that it does not know of.
func (p *Pipeline) RequestSweep() { batch.Signal(p.sweepSoon) }

// sweepRegularly finds work that memory does not know of. There is some after
// a start, after a gateway resumes, and after a commit that seemed to fail but had landed.
func (p *Pipeline) sweepRegularly() {
	reconfigured := p.catalog.Watch()
	for failures := 0; p.sending.Err() == nil; {
		if err := p.sweep(); err != nil {
			failures++
			backoff.Store.Wait(p.sending, failures)
			continue
		}
		failures = 0
		select {
		case <-p.sweepSoon:
		case <-reconfigured:
			p.advanceAll()
		case <-time.After(sweepInterval):
		case <-p.sending.Done():
		}
	}
}

func (p *Pipeline) sweep() error {
	p.claims.Lock()
	err := p.store.ReleaseUnless(p.sending, p.answersFor)
	p.claims.Unlock()
	if err == nil {
		err = p.store.ResumeUnless(p.sending, p.catalog.Plan().Holds)
	}
	if err != nil {
		return err
	}
	return p.LookForWork(p.sending)
}

// LookForWork learns of work that nobody owns, such as another node's backlog.
func (p *Pipeline) LookForWork(ctx context.Context) error {
	due, err := p.store.Waiting(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	for subscription, at := range due {
		l := p.lane(subscription)
		l.expect(at)
		p.advance(l)
	}
	return err
}
