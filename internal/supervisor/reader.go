package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"bitween/internal/adapter"
	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/intake"
)

// reader consumes one endpoint: receive, prepare, commit, acknowledge.
type reader struct {
	address
	source  *source
	gateway *catalog.Gateway
	intake  *intake.Intake
	meter   *meter
	log     *slog.Logger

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
		address: at, source: from, gateway: gateway, intake: in, meter: &meter{}, done: make(chan struct{}),
		log: slog.With("dataSource", at.dataSource, "endpoint", at.endpoint),
	}
	if previous != nil {
		r.meter = previous.meter
	}
	r.holding, r.stopHolding = context.WithCancel(context.Background())
	r.taking, r.stopTaking = context.WithCancel(r.holding)
	return r
}

func (r *reader) stop(grace time.Duration) {
	r.stopTaking()
	time.AfterFunc(grace, r.stopHolding)
}

func (r *reader) stopping() bool { return r.taking.Err() != nil }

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
		if err = r.consume(connection); r.stopping() {
			return
		}
		if time.Since(start) > steadyAfter {
			failures = 1
		}
		if r.meter.fail(err); failures == 1 {
			r.log.Warn("cannot consume; trying again", "error", err)
		}
		reconnecting.Wait(r.taking, failures)
	}
}

// passage is one message between the broker and its acknowledgement.
type passage struct {
	adapter.Incoming
	item *intake.Item
	// share is what its batch holds of aheadBytes, if it is the first of it.
	share int64
}

const aheadBytes = 2 * intake.CommitBytes

var stageLimit = batch.Limit[*passage]{Items: intake.CommitItems, Bytes: intake.CommitBytes, Size: func(p *passage) int { return len(p.Body) }}

// consume runs one consumer until it breaks or the reader stops. Its stages
// run side by side, and each keeps the broker's order.
func (r *reader) consume(connection adapter.Connection) error {
	consumer, err := connection.Consume(r.taking, r.gateway.Reads())
	if err != nil {
		return err
	}
	defer consumer.Close()
	r.meter.consuming()

	// Once the consumer is broken its messages will come again, so the stages drop them.
	intact, breakOff := context.WithCancelCause(r.holding)
	defer breakOff(nil)
	var stages sync.WaitGroup
	stage := func(do func([]*passage), next *batch.Queue[*passage]) *batch.Queue[*passage] {
		queue := batch.NewQueue[*passage]()
		stages.Go(func() {
			for passages := range queue.Batches(stageLimit) {
				if intact.Err() == nil {
					do(passages)
				}
				if intact.Err() == nil && next != nil {
					next.Put(passages...)
				} else {
					r.count(passages, -1)
				}
			}
			if next != nil {
				next.Close()
			}
		})
		return queue
	}
	// A decoded body is several times its size, so preparing stays just ahead of committing.
	decoded := semaphore.NewWeighted(aheadBytes)
	stored := stage(func(passages []*passage) { r.acknowledge(intact, consumer, passages) }, nil)
	prepared := stage(func(passages []*passage) {
		if err := r.commit(passages); err != nil {
			breakOff(err)
		}
		for _, p := range passages {
			p.item = nil
			decoded.Release(p.share)
		}
	}, stored)
	received := stage(func(passages []*passage) {
		if passages[0].share = min(int64(sizeOf(passages)), aheadBytes); decoded.Acquire(intact, passages[0].share) == nil {
			r.prepare(intact, passages)
		}
	}, prepared)

	receiving, stopReceiving := context.WithCancel(intact)
	defer context.AfterFunc(r.taking, stopReceiving)()
	err = consumer.Receive(receiving, func(messages ...adapter.Incoming) {
		passages := make([]*passage, len(messages))
		for i := range messages {
			passages[i] = &passage{Incoming: messages[i]}
		}
		r.count(passages, +1)
		received.Put(passages...)
	})
	stopReceiving()
	if err != nil {
		r.meter.fail(err)
		if !errors.Is(err, adapter.ErrEndpointGone) {
			breakOff(err)
		}
	}
	received.Close()
	stages.Wait()
	return cmp.Or(err, context.Cause(intact), errors.New("the consumer ended"))
}

func sizeOf(passages []*passage) (bytes int) {
	for _, p := range passages {
		bytes += len(p.Body)
	}
	return bytes
}

func (r *reader) count(passages []*passage, sign int) {
	r.source.budget.Add(sign*len(passages), sign*sizeOf(passages))
	r.meter.inFlight.Add(int64(sign * len(passages)))
}

func (r *reader) prepare(ctx context.Context, passages []*passage) {
	for _, p := range passages {
		if ctx.Err() != nil {
			return
		}
		if p.item = r.intake.FromBroker(r.dataSource, r.endpoint, &p.Incoming); p.Advice != "" {
			r.meter.advise(p.Advice)
		}
	}
}

// commit keeps trying, even after the connection is lost. That keeps this
// reader from consuming again while the store is down: a broker counts each
// redelivery, and drops a message that has had too many.
func (r *reader) commit(passages []*passage) error {
	items := make([]*intake.Item, len(passages))
	for i, p := range passages {
		items[i] = p.item
	}
	for failures := 1; ; failures++ {
		err := r.intake.Commit(r.holding, items...)
		if err == nil {
			r.meter.recover(Holding)
			if parked := r.meter.stored(items); parked != nil {
				r.log.Warn("parked a message", "reason", parked.Verdict.Reason, "id", parked.Document.ID.String())
			}
			return nil
		}
		if r.holding.Err() != nil {
			return err
		}
		if r.meter.stall(fmt.Errorf("holding messages until the store works again: %w", err)) {
			r.log.Error("cannot store messages; holding them and trying again", "error", err)
		}
		backoff.Store.Wait(r.holding, failures)
	}
}

// acknowledge shows a failure in the status. Deduplication would otherwise hide a queue that never drains.
func (r *reader) acknowledge(ctx context.Context, consumer adapter.Consumer, passages []*passage) {
	receipts := make([]adapter.Receipt, len(passages))
	for i, p := range passages {
		receipts[i] = p.Receipt
	}
	if err := consumer.Ack(ctx, receipts); err == nil {
		r.meter.recover(Failing)
	} else if ctx.Err() == nil && r.meter.fail(fmt.Errorf("stored messages could not be acknowledged, and will come again: %w", err)) {
		r.log.Warn("cannot acknowledge", "error", err)
	}
}
