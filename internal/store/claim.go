package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bitween/internal/exchange"
)

// ClaimDue takes work that has no owner. It also says when the next attempt is
// due, or the zero time if none waits.
func (s *Store) ClaimDue(ctx context.Context, want exchange.Want) (claims []exchange.Claim, next time.Time, err error) {
	subscription, bytes := want.Subscription, want.Bytes
	column, order := "w.subscription", "ORDER BY w.due_at, w.id"
	if want.Newest {
		// The || keeps the planner from sorting a whole backlog, when it can walk work_of_document from its end.
		column, order = "w.subscription || ''", "ORDER BY w.document DESC"
	}
	err = s.db.write(ctx, func(w writer) error {
		if _, err := s.fence(w); err != nil {
			return err
		}
		var ids []int64
		var attempt exchange.Attempt
		var size int
		err := scanEach(w, `SELECT `+prefixed("w", attemptColumns)+`, w.sent_digest, w.order_key, d.size + coalesce(length(i.body), 0)
			FROM work w JOIN documents d ON d.id = w.document LEFT JOIN inputs i ON i.id = w.input
			WHERE `+column+` = ? AND w.owner IS NULL AND w.sequence IS NULL AND w.due_at <= ? `+order+` LIMIT ?`+s.db.locking("FOR UPDATE OF w SKIP LOCKED"),
			[]any{subscription, time.Now().UnixMilli(), want.Count}, append(s.attemptTargets(&attempt), intoNumber(&attempt.SentDigest), intoNumber(&attempt.OrderKey), &size), func() {
				if bytes > 0 {
					claims = append(claims, exchange.Claim{Attempt: attempt})
					ids = append(ids, attempt.ID.Number)
					bytes -= size
				}
			})
		if err != nil {
			return err
		}
		among, list := s.db.oneOf("id", ids)
		if err := w.queue(`UPDATE work SET owner = ? WHERE `+among, s.run, list); err != nil {
			return err
		}
		return scanOne(w, `SELECT min(due_at) FROM work WHERE subscription = ? AND owner IS NULL AND sequence IS NULL`, []any{subscription}, intoTime(&next))
	})
	if err != nil || len(claims) == 0 {
		return nil, next, err
	}
	return claims, next, s.loadDocuments(ctx, claims)
}

// loadDocuments reads the bodies apart from the claim, so as not to hold up the writer.
func (s *Store) loadDocuments(ctx context.Context, claims []exchange.Claim) error {
	documents, inputs := make(map[exchange.ID]*exchange.Document, len(claims)), map[exchange.ID]*exchange.File{}
	err := s.db.read(ctx, func(r reader) error {
		var d exchange.Document
		among, list := s.db.oneOf("id", numbersOf(claims, func(c exchange.Claim) exchange.ID { return c.Attempt.Document }))
		err := scanEach(r, `SELECT `+documentColumns+`, `+bodyColumns+` FROM documents WHERE `+among, []any{list}, append(s.documentTargets(&d, new(int64)), bodyTargets(&d.Body)...), func() {
			documents[d.ID] = new(d)
		})
		own := slices.DeleteFunc(numbersOf(claims, func(c exchange.Claim) exchange.ID { return c.Attempt.Input }), func(id int64) bool { return id == 0 })
		if err != nil || len(own) == 0 {
			return err
		}
		var id exchange.ID
		var input exchange.File
		among, list = s.db.oneOf("id", own)
		return scanEach(r, `SELECT id, content_type, body FROM inputs WHERE `+among, []any{list}, []any{s.intoID(&id), intoText(&input.ContentType), &input.Body}, func() {
			inputs[id] = new(input)
		})
	})
	for i := range claims {
		claim := &claims[i]
		claim.Document = documents[claim.Attempt.Document]
		if claim.Document == nil {
			return cmp.Or(err, exchange.ErrRunOver) // only another run can have finished it
		}
		if input := inputs[claim.Attempt.Input]; input != nil && claim.Attempt.Parent.IsZero() {
			claim.Document = claim.Document.WithEdit(input)
		} else if input != nil {
			claim.Document = claim.Document.WithInput(input)
		}
	}
	return err
}
