package supervisor

import (
	"context"
	"log/slog"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/intake"
)

// reader keeps one endpoint consumed, with one session after another.
type reader struct {
	address
	source  *source
	gateway *catalog.Gateway
	intake  *intake.Intake
	meter   *meter
	log     *slog.Logger
	runNow  chan struct{}

	// taking ends when no more messages are wanted; holding, when those in hand are given up.
	taking, holding         context.Context
	stopTaking, stopHolding context.CancelFunc
	done                    chan struct{}
}

// How long a reader that is told to stop may go on storing what it has.
const (
	drain    = 5 * time.Second
	handBack = 0
)

func newReader(at address, from *source, gateway *catalog.Gateway, in *intake.Intake, previous *reader) *reader {
	r := &reader{
		address: at, source: from, gateway: gateway, intake: in, meter: &meter{}, done: make(chan struct{}), runNow: make(chan struct{}, 1),
		log: slog.With("dataSource", at.dataSource, "endpoint", at.endpoint),
	}
	if previous != nil {
		r.meter = previous.meter
	}
	r.holding, r.stopHolding = context.WithCancel(context.Background())
	r.taking, r.stopTaking = context.WithCancel(r.holding)
	return r
}

// reads is the endpoint, with where a poll left off.
func (r *reader) reads() (endpoint adapter.Endpoint, err error) {
	endpoint = r.gateway.Reads()
	if endpoint.Poll != nil {
		endpoint.RunNow = r.runNow
		endpoint.Bookmark, err = r.intake.Bookmark(r.taking, r.dataSource, r.endpoint)
	}
	return endpoint, err
}

func (r *reader) stop(grace time.Duration) {
	r.stopTaking()
	time.AfterFunc(grace, r.stopHolding)
}

func (r *reader) stopping() bool { return r.taking.Err() != nil }

func (r *reader) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *reader) run(previous *reader) {
	defer close(r.done)
	if previous != nil {
		<-previous.done
	}
	r.meter.advise("")
	for failures := 1; !r.stopping(); failures++ {
		connection, err := r.source.link.await(r.taking, true)
		if err != nil {
			return
		}
		start := time.Now()
		err = r.consume(connection)
		if r.stopping() {
			return
		}
		if time.Since(start) > steadyAfter {
			failures = 1
		}
		r.meter.fail(err)
		if failures == 1 {
			r.log.Warn("cannot consume; trying again", "error", err)
		}
		reconnecting.Wait(r.taking, failures)
	}
}
