package pipeline

import (
	"log/slog"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/exchange"
)

// breaker notices that a destination is down. Its lane then keeps its work and
// sends one probe at a time, and a probe that fails is no attempt.
type breaker struct {
	// The unbroken run of the destination's failures, and the chains that they were of.
	failures int
	chains   map[exchange.ID]bool

	hold   *Hold
	probes int
}

// Hold is a subscription's wait for its destination.
type Hold struct {
	Since     time.Time `json:"since"`
	LastError string    `json:"lastError"`
}

// One message that a receiver keeps answering with 503 is not an outage, so it
// takes several, or many more failures than a policy usually allows.
const chainsToHold, failuresToHold = 5, 20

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
			l.notBefore = time.Time{}
		}
		*b = breaker{}
		return false
	}
	if b.chains == nil {
		b.chains = map[exchange.ID]bool{}
	}
	if b.hold == nil {
		b.failures, b.chains[chain] = b.failures+1, true
		if len(b.chains) < chainsToHold && b.failures < failuresToHold {
			return false
		}
		b.hold = &Hold{Since: time.Now().UTC()}
		slog.Warn("the destination is down; holding its work", "subscription", l.subscription, "kind", failure.Kind)
	}
	b.hold.LastError = failure.Message
	if now := time.Now(); !l.notBefore.After(now) {
		b.probes++
		l.notBefore = now.Add(max(probing.Delay(b.probes), min(failure.RetryAfter, time.Hour)))
	}
	return true
}

// probeNow is for when someone may have mended the cause.
func (l *lane) probeNow() {
	if l.breaker.hold != nil {
		l.notBefore, l.breaker.probes = time.Time{}, 0
	}
}

// Holds returns this node's holds, by subscription.
func (p *Pipeline) Holds() map[string]Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	holds := map[string]Hold{}
	for name, l := range p.lanes {
		if l.breaker.hold != nil && l.count > 0 {
			holds[name] = *l.breaker.hold
		}
	}
	return holds
}
