package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"bitween/internal/exchange"
)

// What operators do to deliveries.

func wrongState(format string, args ...any) error {
	return fmt.Errorf("%w: %s", exchange.ErrWrongState, fmt.Sprintf(format, args...))
}

// RetryNow makes the next attempt of a delivery's chain due at once, and
// returns it. A retry that is already scheduled is that attempt. The input is
// nil unless it was edited.
func (s *Store) RetryNow(ctx context.Context, id exchange.ID, input *exchange.File) (retry exchange.Attempt, err error) {
	err = s.add(ctx, func(w writer, added *additions) error {
		retry, err = s.retry(w, added, s.numberOf(id), input)
		return err
	})
	return retry, err
}

// Replay starts a chain of its own for what a finished delivery did.
func (s *Store) Replay(ctx context.Context, id exchange.ID) (replay exchange.Attempt, err error) {
	err = s.add(ctx, func(w writer, added *additions) error {
		replay, err = s.replay(w, added, s.numberOf(id))
		return err
	})
	return replay, err
}

// lastOfChain locks the chain of an attempt, against other operators and
// against retention, and returns its last finished attempt.
func (s *Store) lastOfChain(w writer, id int64) (last exchange.Delivery, err error) {
	var document, chain int64
	if err := scanOne(w, `SELECT document, chain FROM deliveries WHERE id = ? UNION ALL SELECT document, chain FROM work WHERE id = ?`, []any{id, id}, &document, &chain); err != nil {
		return last, err
	}
	if err := scanOne(w, `SELECT id FROM deliveries WHERE id = ?`+s.db.locking("FOR UPDATE"), []any{chain}, &chain); err != nil {
		return last, cmp.Or(unlessMissing(err), wrongState("its first attempt has not finished"))
	}
	err = scanOne(w, `SELECT `+attemptColumns+`, status FROM deliveries WHERE document = ? AND chain = ? ORDER BY attempt DESC LIMIT 1`,
		[]any{document, chain}, append(s.attemptTargets(&last.Attempt), intoText(&last.Status))...)
	return last, err
}

func (s *Store) retry(w writer, added *additions, id int64, input *exchange.File) (exchange.Attempt, error) {
	last, err := s.lastOfChain(w, id)
	if err != nil {
		return last.Attempt, err
	}
	if last.Status == exchange.Succeeded {
		return last.Attempt, wrongState("it was delivered by %s; replay it to send it again", last.ID)
	}
	retries, err := s.retryAfter(w, added, []exchange.Attempt{last.Attempt}, input)
	if retry := retries[last.Chain]; err != nil || retry != nil {
		return cmp.Or(retry, &exchange.Work{}).Attempt, err
	}
	return s.retry(w, added, id, input)
}

func (s *Store) replay(w writer, added *additions, id int64) (exchange.Attempt, error) {
	last, err := s.lastOfChain(w, id)
	if err != nil {
		return last.Attempt, err
	}
	if last.Status != exchange.Succeeded {
		return last.Attempt, wrongState("it has not succeeded; retry it instead")
	}
	replay := exchange.FirstAttempt(s.NewID(), last.Document, last.Subscription, last.Gateway)
	replay.Partner = last.Partner
	replay.Parent = last.ID
	replay.Input = last.Input
	replay.Depth = last.Depth
	added.addWork(&exchange.Work{Attempt: replay, Due: time.Now()}, nil)
	return replay, nil
}

// Cancel ends a pending attempt that no node has taken. It then needs attention, like any chain that failed.
func (s *Store) Cancel(ctx context.Context, id exchange.ID) error {
	return s.add(ctx, func(w writer, added *additions) error {
		outcome := &exchange.Outcome{Delivery: exchange.Delivery{Status: exchange.Failed, Finished: time.Now(), Failure: exchange.Fail(exchange.Cancelled, "cancelled by hand")}}
		// Its key must not be passed on to it meanwhile.
		if _, err := scanColumn[int64](w, `SELECT tail FROM order_heads WHERE order_key = (SELECT order_key FROM work WHERE id = ?)`+s.db.locking("FOR UPDATE"), s.numberOf(id)); err != nil {
			return err
		}
		err := scanOne(w, `DELETE FROM work WHERE id = ? AND owner IS NULL RETURNING `+attemptColumns+`, order_key`, []any{s.numberOf(id)},
			append(s.attemptTargets(&outcome.Attempt), intoNumber(&outcome.OrderKey))...)
		if err != nil {
			return cmp.Or(unlessMissing(err), wrongState("it has finished, or is about to be sent; pause its subscription to keep it pending"))
		}
		added.addOutcome(outcome)
		return nil
	})
}
