package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"bitween/internal/adapter"
	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/exchange"
	"bitween/internal/intake"
)

// session is the life of one consumer: receive, prepare, commit, acknowledge.
// The stages run side by side, and each keeps the broker's order.
type session struct {
	*reader
	consumer adapter.Consumer
	// intact ends when the consumer breaks or the reader gives up. What is not
	// yet stored will then come again, so the stages drop it.
	intact   context.Context
	breakOff context.CancelCauseFunc

	received, prepared *batch.Queue[*passage]
	// decoded keeps preparing just ahead of committing: a decoded body is several times its size.
	decoded *semaphore.Weighted
	stages  sync.WaitGroup
}

// passage is one message between the broker and its acknowledgement.
type passage struct {
	adapter.Incoming
	item *intake.Item
	// share is what its batch holds of session.decoded, if it is the first of it.
	share int64
}

const (
	aheadBytes = intake.CommitBytes
	// ackTime is how long stored messages may still be acknowledged once a reader has given up.
	ackTime = 2 * time.Second
)

var stageLimit = batch.Limit[*passage]{Items: intake.CommitItems, Bytes: intake.CommitBytes, Size: func(p *passage) int { return len(p.Body) }}

// consume runs one session, until its consumer breaks or the reader stops.
func (r *reader) consume(connection adapter.Connection) error {
	endpoint, err := r.reads()
	if err != nil {
		return err
	}
	consumer, err := connection.Consume(r.taking, endpoint)
	if err != nil {
		return err
	}
	defer consumer.Close()
	r.meter.consuming()
	s := &session{reader: r, consumer: consumer, received: batch.NewQueue[*passage](), prepared: batch.NewQueue[*passage](), decoded: semaphore.NewWeighted(aheadBytes)}
	s.intact, s.breakOff = context.WithCancelCause(r.holding)
	defer s.breakOff(nil)
	s.stages.Go(s.prepareAll)
	s.stages.Go(s.commitAll)
	err = s.receive()
	s.stages.Wait()
	return cmp.Or(err, context.Cause(s.intact), errors.New("the consumer ended"))
}

func (s *session) receive() error {
	defer s.received.Close()
	receiving, stop := context.WithCancel(s.intact)
	defer stop()
	defer context.AfterFunc(s.taking, stop)()
	err := s.consumer.Receive(receiving, func(messages ...adapter.Incoming) {
		passages := make([]*passage, len(messages))
		for i := range messages {
			passages[i] = &passage{Incoming: messages[i]}
		}
		s.countInFlight(passages, +1)
		s.received.Put(passages...)
	})
	if err != nil {
		s.meter.fail(err)
		if !errors.Is(err, adapter.ErrEndpointGone) {
			s.breakOff(err)
		}
	}
	return err
}

func (s *session) prepareAll() {
	defer s.prepared.Close()
	for passages := range s.received.Batches(stageLimit) {
		for len(passages) > 0 {
			passages = passages[s.prepareSome(passages):]
		}
	}
}

// prepareSome stops at a commit's worth, which can be a single message that splits into much.
func (s *session) prepareSome(passages []*passage) (count int) {
	var bytes int
	for ; count < len(passages) && bytes < intake.CommitBytes; count++ {
		p := passages[count]
		if s.intact.Err() != nil {
			continue
		}
		p.item = s.intake.FromBroker(s.dataSource, s.endpoint, &p.Incoming)
		p.item.Term = s.source.term
		bytes += p.item.Size()
		if p.Advice != "" {
			s.meter.advise(p.Advice)
		}
	}
	if share := min(int64(bytes), aheadBytes); s.decoded.Acquire(s.intact, share) == nil {
		passages[0].share = share
	}
	s.prepared.Put(passages[:count]...)
	// A message that splits into so much is committed before the next is prepared, or memory would hold two.
	if bytes > 4*aheadBytes && s.decoded.Acquire(s.intact, aheadBytes) == nil {
		s.decoded.Release(aheadBytes)
	}
	return count
}

func (s *session) commitAll() {
	for passages := range s.prepared.Batches(stageLimit) {
		err := s.intact.Err()
		if err == nil {
			err = s.commit(passages)
		}
		for _, p := range passages {
			p.item = nil
			s.decoded.Release(p.share)
		}
		switch {
		case err != nil:
			s.breakOff(err)
			s.countInFlight(passages, -1)
		case s.consumer.AcksInAnyOrder():
			s.stages.Go(func() { s.acknowledge(passages) })
		default:
			s.acknowledge(passages)
		}
	}
}

// commit keeps trying, even after the connection is lost. That keeps this
// reader from consuming again while the store is down: a broker counts each
// redelivery, and drops a message that has had too many.
func (s *session) commit(passages []*passage) error {
	items := make([]*intake.Item, len(passages))
	for i, p := range passages {
		items[i] = p.item
	}
	for failures := 1; ; failures++ {
		err := s.intake.Commit(s.holding, items...)
		switch {
		case errors.Is(err, exchange.ErrRunOver), err == nil && items[0].Verdict.Fate == exchange.Fenced:
			s.stop(handBack)
			return errors.New("the lease was lost")
		case err == nil:
			s.meter.recover(Holding)
			if parked := s.meter.stored(items); parked != nil {
				s.log.Warn("parked a message", "reason", parked.Verdict.Reason, "id", parked.Document.ID.String())
			}
			return nil
		case s.holding.Err() != nil:
			return err
		}
		if isNew := s.meter.stall(fmt.Errorf("holding messages until the store works again: %w", err)); isNew {
			s.log.Error("cannot store messages; holding them and trying again", "error", err)
		}
		backoff.Store.Wait(s.holding, failures)
	}
}

// acknowledge shows a failure in the status. Deduplication would otherwise hide a queue that never drains.
func (s *session) acknowledge(passages []*passage) {
	defer s.countInFlight(passages, -1)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(s.holding, func() { time.AfterFunc(ackTime, cancel) })()
	receipts := make([]adapter.Receipt, len(passages))
	for i, p := range passages {
		receipts[i] = p.Receipt
	}
	err := s.consumer.Ack(ctx, receipts)
	if s.intact.Err() != nil {
		return
	}
	if err == nil {
		s.meter.recover(Failing)
	} else if isNew := s.meter.fail(fmt.Errorf("stored messages could not be acknowledged, and will come again: %w", err)); isNew {
		s.log.Warn("cannot acknowledge", "error", err)
	}
}

func (s *session) countInFlight(passages []*passage, sign int) {
	var bytes int
	for _, p := range passages {
		bytes += len(p.Body)
	}
	s.source.budget.Add(sign*len(passages), sign*bytes)
	s.meter.inFlight.Add(int64(sign * len(passages)))
}
