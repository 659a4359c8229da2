package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"bitween/internal/exchange"
)

// What operators do to one delivery.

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
	retry := &exchange.Work{Attempt: last.Retry(s.NewID()), Due: time.Now()}
	if retry.SentDigest, err = lastSent(w, &last.Attempt); err != nil {
		return last.Attempt, err
	}
	if input != nil {
		retry.Input = retry.ID
	}

	var running bool
	err = scanOne(w, `SELECT id, owner FROM work WHERE chain = ? AND attempt > 1`+s.db.locking("FOR UPDATE"), []any{last.Chain.Number}, s.intoID(&retry.ID), intoFlag(&running))
	if err == nil {
		return retry.Attempt, advanceScheduled(w, added, retry, running, input)
	}
	if errors.Is(err, exchange.ErrNotFound) {
		// None is owed, perhaps because another node has finished it since the first look.
		err = scanOne(w, `SELECT id FROM deliveries WHERE document = ? AND chain = ? AND attempt > ?`, []any{last.Document.Number, last.Chain.Number, last.Number}, new(int64))
		if err == nil {
			return s.retry(w, added, id, input)
		}
	}
	if errors.Is(err, exchange.ErrNotFound) {
		// It keeps its place in its key's order, unless it was dismissed.
		err = unlessMissing(scanOne(w, `DELETE FROM attention WHERE id = ? RETURNING order_key`, []any{last.ID.Number}, intoNumber(&retry.OrderKey)))
		added.addWork(retry, input)
	}
	return retry.Attempt, err
}

func advanceScheduled(w writer, added *additions, retry *exchange.Work, running bool, input *exchange.File) error {
	var edited any
	if input != nil {
		if running {
			return wrongState("a retry is under way; wait for it, or pause the subscription")
		}
		added.addInput(&retry.Attempt, input)
		edited = retry.Input.Number
	}
	_, err := w.exec(`UPDATE work SET due_at = ?, sent_digest = ?, input = coalesce(?, input) WHERE id = ?`, retry.Due.UnixMilli(), number(int64(retry.SentDigest)), edited, retry.ID.Number)
	return err
}

// lastSent is zero if the chain has never had an output.
func lastSent(r reader, of *exchange.Attempt) (digest exchange.Digest, err error) {
	err = scanOne(r, `SELECT coalesce(x.output, i.body, d.body) FROM deliveries x JOIN documents d ON d.id = x.document LEFT JOIN inputs i ON i.id = x.input
		WHERE x.document = ? AND x.chain = ? AND (x.output IS NOT NULL OR x.passed_through = 1) ORDER BY x.attempt DESC LIMIT 1`,
		[]any{of.Document.Number, of.Chain.Number}, into(&digest, exchange.DigestOf))
	return digest, unlessMissing(err)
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
	replay.Partner, replay.Parent, replay.Input, replay.Depth = last.Partner, last.ID, last.Input, last.Depth
	added.addWork(&exchange.Work{Attempt: replay, Due: time.Now()}, nil)
	return replay, nil
}

// Cancel ends a pending attempt that no node has taken. It then needs attention, like any chain that failed.
func (s *Store) Cancel(ctx context.Context, id exchange.ID) error {
	return s.add(ctx, func(w writer, added *additions) error {
		outcome := &exchange.Outcome{Delivery: exchange.Delivery{Status: exchange.Failed, Finished: time.Now(), Failure: exchange.Fail(exchange.Cancelled, "cancelled by hand")}}
		err := scanOne(w, `DELETE FROM work WHERE id = ? AND owner IS NULL RETURNING `+attemptColumns+`, order_key`, []any{s.numberOf(id)},
			append(s.attemptTargets(&outcome.Attempt), intoNumber(&outcome.OrderKey))...)
		if err != nil {
			return cmp.Or(unlessMissing(err), wrongState("it has finished, or is about to be sent; pause its subscription to keep it pending"))
		}
		added.addOutcome(outcome)
		return nil
	})
}
