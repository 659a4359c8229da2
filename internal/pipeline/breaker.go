package pipeline

import (
	"log/slog"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/exchange"
)

// breaker notices that a destination is down. Its lane then leaves its work in
// the store and takes one probe at a time, and a probe that fails is no attempt.
type breaker struct {
	// chains are those in the unbroken run of the destination's failures.
	chains map[exchange.ID]bool

	hold    *Hold
	probes  int
	probeAt time.Time
}

// Hold is a subscription's wait for its destination.
type Hold struct {
	Since     time.Time `json:"since"`
	LastError string    `json:"lastError"`
}

// chainsToHold is more than one, since a message that a receiver keeps answering with 503 is not an outage.
const chainsToHold = 5

var probing = backoff.Curve{Initial: time.Second, Max: 15 * time.Second}

// judge takes in the result of one send, and reports whether it is to be forgotten rather than recorded.
func (l *lane) judge(chain exchange.ID, failure *exchange.Failure) (excused bool) {
	b := &l.breaker
	if failure != nil && (failure.Kind == exchange.BadExpression || failure.Kind == exchange.Misconfigured) {
		return false // it never reached the destination
	}
	if failure == nil || !failure.IsTheDestinations() {
		if b.hold != nil {
			slog.Info("the destination is back", "subscription", l.subscription)
		}
		*b = breaker{}
		return false
	}
	if b.chains == nil {
		b.chains = map[exchange.ID]bool{}
	}
	if b.hold == nil {
		b.chains[chain] = true
		if len(b.chains) < chainsToHold {
			return false
		}
		b.hold = &Hold{Since: time.Now().UTC()}
		slog.Warn("the destination is down; holding its work", "subscription", l.subscription, "kind", failure.Kind)
	}
	b.hold.LastError = failure.Message
	if now := time.Now(); !b.probeAt.After(now) {
		b.probes++
		b.probeAt = now.Add(max(probing.Delay(b.probes), min(failure.RetryAfter, time.Hour)))
	}
	return true
}

// probeNow is for when someone may have mended the cause.
func (l *lane) probeNow() { l.breaker.probeAt, l.breaker.probes = time.Time{}, 0 }

// Holds returns this node's holds, by subscription.
func (p *Pipeline) Holds() map[string]Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	holds := map[string]Hold{}
	for name, l := range p.lanes {
		if l.breaker.hold != nil && p.place.Of > 0 {
			holds[name] = *l.breaker.hold
		}
	}
	return holds
}
