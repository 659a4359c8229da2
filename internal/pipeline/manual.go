package pipeline

import (
	"context"
	"time"

	"bitween/internal/exchange"
)

// Retry starts the next attempt of a delivery's chain now, and returns its id. The input may be nil, or an edited one.
func (p *Pipeline) Retry(ctx context.Context, id exchange.ID, input *exchange.File) (exchange.ID, error) {
	return p.started(p.store.RetryNow(ctx, id, input))
}

// Replay starts a new chain like a finished delivery's, and returns its id.
func (p *Pipeline) Replay(ctx context.Context, id exchange.ID) (exchange.ID, error) {
	return p.started(p.store.Replay(ctx, id))
}

func (p *Pipeline) started(attempt exchange.Attempt, err error) (exchange.ID, error) {
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		l := p.lane(attempt.Subscription)
		l.probeNow()
		l.expect(time.Now())
		p.advance(l)
	}
	return attempt.ID, err
}
