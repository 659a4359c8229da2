package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bitween/internal/exchange"
)

// RetryNow makes the next attempt of a delivery's chain due at once, and
// returns it. A retry that is already scheduled is that attempt.
func (s *Store) RetryNow(ctx context.Context, id exchange.ID) (retry exchange.Attempt, err error) {
	err = s.db.write(ctx, func(w writer) error {
		var member exchange.Attempt
		err := scanOne(w, `SELECT `+attemptColumns+` FROM deliveries WHERE id = ? UNION ALL SELECT `+attemptColumns+` FROM work WHERE id = ?`,
			[]any{s.numberOf(id), s.numberOf(id)}, s.attemptTargets(&member)...)
		if errors.Is(err, exchange.ErrNotFound) && scanOne(w, `SELECT id FROM documents WHERE id = ?`, []any{s.numberOf(id)}, new(int64)) == nil {
			return fmt.Errorf("%w: it is a document; retry one of its deliveries", exchange.ErrNotRetryable)
		} else if err != nil {
			return err
		}
		retry, err = s.retryChain(w, member)
		return err
	})
	return retry, err
}

func (s *Store) retryChain(w writer, member exchange.Attempt) (exchange.Attempt, error) {
	chain := []any{member.Document.Number, member.Chain.Number}
	var last exchange.Delivery
	// The first attempt's row is the chain's lock among retries by hand.
	err := scanOne(w, `SELECT id FROM deliveries WHERE id = ?`+s.db.locking("FOR UPDATE"), chain[1:], new(int64))
	if err == nil {
		err = scanOne(w, `SELECT `+attemptColumns+`, status FROM deliveries WHERE document = ? AND chain = ? ORDER BY attempt DESC LIMIT 1`,
			chain, append(s.attemptTargets(&last.Attempt), intoText(&last.Status))...)
	}
	switch {
	case errors.Is(err, exchange.ErrNotFound):
		return member, fmt.Errorf("%w: its first attempt has not finished", exchange.ErrNotRetryable)
	case err != nil:
		return member, err
	case last.Status == exchange.Succeeded:
		return member, fmt.Errorf("%w: it was delivered by %s", exchange.ErrNotRetryable, last.ID)
	}

	retry := exchange.Work{Attempt: last.Retry(s.NewID()), Due: time.Now()}
	var sent []byte
	err = scanOne(w, `SELECT coalesce(x.output, d.body) FROM deliveries x JOIN documents d ON d.id = x.document
		WHERE x.document = ? AND x.chain = ? AND (x.output IS NOT NULL OR x.passed_through = 1) ORDER BY x.attempt DESC LIMIT 1`, chain, &sent)
	if err == nil {
		retry.SentDigest = exchange.DigestOf(sent)
	} else if !errors.Is(err, exchange.ErrNotFound) {
		return member, err
	}

	err = scanOne(w, `UPDATE work SET due_at = ?, sent_digest = ? WHERE chain = ? AND attempt > 1 RETURNING id`,
		[]any{retry.Due.UnixMilli(), number(int64(retry.SentDigest)), member.Chain.Number}, s.intoID(&retry.ID))
	if !errors.Is(err, exchange.ErrNotFound) {
		return retry.Attempt, err
	}
	// None is owed, perhaps because another node has finished it since the look above.
	if err := scanOne(w, `SELECT id FROM deliveries WHERE document = ? AND chain = ? AND attempt > ?`, append(chain, last.Number), new(int64)); !errors.Is(err, exchange.ErrNotFound) {
		if err != nil {
			return member, err
		}
		return s.retryChain(w, member)
	}
	return retry.Attempt, w.insert(workTable, s.appendWork(nil, &retry))
}
