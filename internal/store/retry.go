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

// retryAfter makes due the attempts that follow the last ones of locked chains, and returns them
// by chain. It leaves out a chain whose next attempt another node has finished meanwhile.
func (s *Store) retryAfter(w writer, added *additions, lasts []exchange.Attempt, input *exchange.File) (map[exchange.ID]*exchange.Work, error) {
	retries, unscheduled := map[exchange.ID]*exchange.Work{}, map[exchange.ID]*exchange.Work{}
	for _, last := range lasts {
		retries[last.Chain] = &exchange.Work{Attempt: last.Retry(s.NewID()), Due: time.Now()}
		unscheduled[last.Chain] = retries[last.Chain]
		if input != nil {
			retries[last.Chain].Input = retries[last.Chain].ID
		}
	}
	ofChains, chains := s.db.oneOf("chain", numbersOf(lasts, func(a exchange.Attempt) exchange.ID { return a.Chain }))
	ofDocuments, documents := s.db.oneOf("document", numbersOf(lasts, func(a exchange.Attempt) exchange.ID { return a.Document }))
	var chain, id exchange.ID
	var body []byte
	var running, anyRunning bool
	var number int
	var key exchange.Digest
	err := scanEach(w, `SELECT x.chain, CASE WHEN coalesce(x.output, i.body) IS NULL THEN d.size ELSE 0 END, coalesce(x.output, i.body, d.body)
		FROM deliveries x JOIN documents d ON d.id = x.document LEFT JOIN inputs i ON i.id = x.input
		WHERE x.`+ofDocuments+` AND x.attempt = (SELECT max(attempt) FROM deliveries
			WHERE document = x.document AND chain = x.chain AND (output IS NOT NULL OR passed_through = 1))`,
		[]any{documents}, append([]any{s.intoID(&chain)}, bodyTargets(&body)...), func() {
			if retry := retries[chain]; retry != nil {
				retry.SentDigest = exchange.DigestOf(body)
			}
		})
	if err == nil {
		err = scanEach(w, `SELECT chain, id, owner FROM work WHERE `+ofChains+` AND attempt > 1 ORDER BY chain`+s.db.locking("FOR UPDATE"),
			[]any{chains}, []any{s.intoID(&chain), s.intoID(&id), intoFlag(&running)}, func() {
				retries[chain].ID, anyRunning = id, anyRunning || running
				delete(unscheduled, chain)
			})
	}
	if err == nil && anyRunning && input != nil {
		err = wrongState("a retry is under way; wait for it, or pause the subscription")
	}
	if err == nil {
		err = scanEach(w, `SELECT chain, max(attempt) FROM deliveries WHERE `+ofDocuments+` GROUP BY chain`, []any{documents}, []any{s.intoID(&chain), &number}, func() {
			if retry := unscheduled[chain]; retry != nil && number >= retry.Number {
				delete(retries, chain)
			}
		})
	}
	// Each keeps its place in its key's order, unless it was dismissed.
	keys := map[exchange.ID]exchange.Digest{}
	if among, list := s.db.oneOf("id", numbersOf(lasts, func(a exchange.Attempt) exchange.ID { return a.ID })); err == nil {
		err = scanEach(w, `DELETE FROM attention WHERE `+among+` RETURNING id, order_key`, []any{list}, []any{s.intoID(&id), intoNumber(&key)}, func() { keys[id] = key })
	}
	for _, last := range lasts {
		switch retry := retries[last.Chain]; {
		case err != nil || retry == nil:
		case unscheduled[last.Chain] != nil:
			retry.OrderKey = keys[last.ID]
			added.addWork(retry, input)
		default:
			err = advanceScheduled(w, added, retry, input)
		}
	}
	return retries, err
}

func advanceScheduled(w writer, added *additions, retry *exchange.Work, input *exchange.File) error {
	var edited any
	if input != nil {
		added.addInput(&retry.Attempt, input)
		edited = retry.Input.Number
	}
	return w.queue(`UPDATE work SET due_at = ?, sent_digest = ?, input = coalesce(?, input) WHERE id = ?`, retry.Due.UnixMilli(), number(int64(retry.SentDigest)), edited, retry.ID.Number)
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
