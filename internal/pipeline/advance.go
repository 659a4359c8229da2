package pipeline

import (
	"slices"
	"time"

	"bitween/internal/batch"
)

// advance starts whatever the lane can do now. Every change to a lane ends with it.
func (p *Pipeline) advance(l *lane) {
	p.refit(l)
	p.shed(l)
	for jobs := l.nextBatch(); jobs != nil; jobs = l.nextBatch() {
		p.workers.Go(func() { p.keepSending(l, jobs) })
	}
	var wake time.Time
	if len(l.ready) > 0 && l.notBefore.After(time.Now()) {
		wake = l.notBefore
	}
	switch due := l.claimTime(); {
	case !l.wantsClaim() || p.stopping:
	case due.After(time.Now()):
		wake = sooner(wake, due)
	case p.hasQuarterFree(l):
		p.startClaim(l)
	default:
		l.behind = true
		if len(l.followers) > 0 {
			defer p.advance(l) // which sheds them, now that it is behind
		}
	}
	if len(l.ready) == 0 && !p.hasQuarterFree(l) {
		batch.Signal(p.urgent) // what fills it is waiting to be recorded
	}
	p.advanceAt(l, wake)
}

// shed leaves to the store what the lane should not keep in memory.
func (p *Pipeline) shed(l *lane) {
	if len(l.ready) > 0 && !l.maySend() {
		p.giveUp(l.ready)
		l.ready = nil
	}
	// Followers must not outlast what they follow, nor keep other keys' work in the store from its room.
	if len(l.followers) == l.count || !l.active || l.behind && !p.hasQuarterFree(l) {
		p.dropFollowers(l)
	}
}

// advanceAt replaces the lane's timer. The zero time leaves it none.
func (p *Pipeline) advanceAt(l *lane, wake time.Time) {
	if l.timer != nil {
		l.timer.Stop()
	}
	if wake.IsZero() {
		return
	}
	l.timer = time.AfterFunc(time.Until(wake), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.advance(l)
	})
}

func (p *Pipeline) advanceAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.lanes {
		p.advance(l)
	}
}

// nextBatch gives nil unless a sender may start now, and then counts it.
func (l *lane) nextBatch() []*job {
	now := time.Now()
	if len(l.ready) == 0 || !l.maySend() || l.senders >= l.parallel || l.notBefore.After(now) {
		return nil
	}
	jobs := l.batch.Cut(&l.ready)
	l.probing = false
	l.senders++
	if l.spacing > 0 {
		// Counted from when it was allowed, so that a timer's lateness does not lower the rate.
		if earliest := now.Add(-burst); l.notBefore.Before(earliest) {
			l.notBefore = earliest
		}
		l.notBefore = l.notBefore.Add(l.spacing * time.Duration(len(jobs)))
	}
	return jobs
}

// keepSending runs one batch after another for as long as the lane allows.
func (p *Pipeline) keepSending(l *lane, jobs []*job) {
	for jobs != nil {
		untouched := p.attempt(l, jobs)
		p.mu.Lock()
		if len(untouched) > 0 {
			l.ready = slices.Concat(untouched, l.ready)
		}
		if p.sending.Err() != nil {
			l.ready = nil
		}
		l.senders--
		p.refit(l)
		jobs = l.nextBatch()
		p.advance(l)
		p.mu.Unlock()
	}
}
