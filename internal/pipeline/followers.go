package pipeline

import "bitween/internal/exchange"

// A follower is fresh work that waits for an earlier one of its order key. The
// store has it as nobody's, and alone says when its turn has come. Memory keeps
// it only to save reading and decoding it then, and may drop it at any time.

// promote makes a follower this run's, or gives nil if memory does not have it.
// The store can name one whose commit intake has not yet reported.
func (p *Pipeline) promote(id exchange.ID) *job {
	j := p.held[id]
	if j == nil || j.begun {
		return nil
	}
	j.begun = true
	delete(j.lane.followers, j)
	return j
}

// answersFor is false for a follower, which the store has as this run's only after a claim that seemed to fail.
func (p *Pipeline) answersFor(id exchange.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := p.held[id]
	if j == nil {
		return false
	}
	_, follows := j.lane.followers[j]
	return !follows
}

func (p *Pipeline) dropFollowers(l *lane) {
	for j := range l.followers {
		p.forget(j)
	}
	clear(l.followers)
}

// turns are what one commit of results lets run.
type turns struct {
	promoted []*job
	// inStore says that some of it has to be claimed.
	inStore bool
}

// finishAndPromote records results, and takes the followers whose turn that brings.
func (p *Pipeline) finishAndPromote(outcomes []*exchange.Outcome) (next turns, err error) {
	err = p.store.FinishOwned(p.running, outcomes, func(id exchange.ID) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		j := p.promote(id)
		if j == nil {
			next.inStore = true
		} else {
			next.promoted = append(next.promoted, j)
		}
		return j != nil
	})
	if err != nil && len(next.promoted) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.giveUp(next.promoted)
	}
	return next, err
}
