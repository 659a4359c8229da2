package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"bitween/internal/exchange"
)

// Accept stores each arrival's key, document and work owed, all in one
// transaction, and sets the Verdict of each.
func (s *Store) Accept(ctx context.Context, arrivals []*exchange.Arrival) error {
	messages := make(map[*exchange.Document][]any, len(arrivals))
	bodies := packers.Get().(*packer)
	defer bodies.release()
	for _, a := range arrivals {
		messages[a.Document] = messageValues(a.Document, bodies)
	}
	return s.add(ctx, func(w writer, added *additions) error {
		added.messages = messages
		open, err := s.settleEarly(w, arrivals)
		if err != nil {
			return err
		}
		if err := saveBookmarks(w, arrivals); err != nil {
			return err
		}
		return s.admit(w, added, open)
	})
}

// admit adds the arrivals whose keys allow it, and then likewise their parts.
func (s *Store) admit(w writer, added *additions, arrivals []*exchange.Arrival) error {
	if err := s.judge(w, arrivals); err != nil {
		return err
	}
	var parts []*exchange.Arrival
	for _, a := range arrivals {
		if a.Verdict.Fate == exchange.Stored {
			parts = append(parts, a.Parts...)
		}
	}
	if err := s.judge(w, parts); err != nil {
		return err
	}
	added.addJudged(arrivals)
	added.addJudged(parts)
	return nil
}

// settleEarly gives their verdicts to the arrivals that must not be stored now, and returns the others.
func (s *Store) settleEarly(w writer, arrivals []*exchange.Arrival) (open []*exchange.Arrival, err error) {
	terms, err := s.fence(w)
	if err != nil {
		return nil, err
	}
	landed, err := s.findLanded(w, arrivals)
	if err != nil {
		return nil, err
	}
	replaced := map[exchange.ID]bool{}
	for _, a := range arrivals {
		verdict, settled := landed[a.Document.ID]
		replaces := cmp.Or(a.Unparks, a.Document.RetryOf)
		switch {
		case a.Term != 0 && a.Term != terms[a.Document.DataSource]:
			verdict, settled = exchange.Verdict{Fate: exchange.Fenced}, true
		case a.OnlyBookmark:
			verdict, settled = exchange.Verdict{Fate: exchange.Bookmarked}, true
		case !settled && !replaces.IsZero():
			first, err := s.replace(w, a)
			if err != nil {
				return nil, err
			}
			if !first || replaced[replaces] {
				verdict, settled = exchange.Verdict{Fate: exchange.Gone}, true
			}
			replaced[replaces] = true
		}
		a.Settle(verdict)
		if !settled {
			open = append(open, a)
		}
	}
	return open, nil
}

// judge claims the arrivals' keys, and sets each Verdict by who holds them then.
func (s *Store) judge(w writer, arrivals []*exchange.Arrival) error {
	holders, err := s.holdersAfterClaims(w, arrivals)
	if err != nil {
		return err
	}
	for _, a := range arrivals {
		switch {
		case a.Park.Reason != "":
			a.Settle(exchange.Verdict{Fate: exchange.WasParked, Parking: a.Park})
		case a.Key == nil || a.Key.Horizon == exchange.NoHolder || holders[a.Key.Hash].Document == a.Document.ID:
			a.Settle(exchange.Verdict{Fate: exchange.Stored})
		default:
			a.Settle(a.Key.Against(holders[a.Key.Hash]))
		}
	}
	return nil
}

// holdersAfterClaims returns who holds each of the arrivals' keys once the first arrival
// with each key has made its claim.
func (s *Store) holdersAfterClaims(w writer, arrivals []*exchange.Arrival) (map[exchange.KeyHash]exchange.Holder, error) {
	holders := make(map[exchange.KeyHash]exchange.Holder, len(arrivals))
	claims := make([]keyClaim, 0, len(arrivals))
	for _, a := range arrivals {
		if a.Key == nil {
			continue
		}
		if _, claimed := holders[a.Key.Hash]; !claimed {
			holders[a.Key.Hash] = exchange.Holder{Document: a.Document.ID, Body: a.Key.Body}
			claims = append(claims, keyClaim{a.Key.Hash, keyRow{a.Key.Realm, a.Key.Body, a.Document.ID.Number}, a.Key.Horizon})
		}
	}
	// Sorted, so that two nodes with the same keys cannot deadlock.
	slices.SortFunc(claims, func(a, b keyClaim) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	for some := range slices.Chunk(claims, claimBatch) {
		taken, err := w.claimKeys(some)
		if err != nil {
			return holders, err
		}
		for hash, row := range taken {
			holders[hash] = exchange.Holder{Document: s.id(row.document), Body: row.body}
		}
	}
	return holders, nil
}

// claimBatch bounds PostgreSQL's search through a statement's keys for each one that is known.
const claimBatch = 2000

// findLanded settles by id whether commits that seemed to fail went through.
func (s *Store) findLanded(r reader, arrivals []*exchange.Arrival) (map[exchange.ID]exchange.Verdict, error) {
	var unsure []int64
	for _, a := range arrivals {
		if a.MayHaveLanded {
			unsure = append(unsure, a.Document.ID.Number)
		}
	}
	landed := map[exchange.ID]exchange.Verdict{}
	if len(unsure) == 0 {
		return landed, nil
	}
	among, ids := s.db.oneOf("id", unsure)
	var p exchange.Parked
	return landed, errors.Join(
		scanEach(r, `SELECT id FROM documents WHERE `+among, []any{ids}, []any{s.intoID(&p.ID)}, func() {
			landed[p.ID] = exchange.Verdict{Fate: exchange.Stored}
		}),
		scanEach(r, `SELECT `+parkedColumns+` FROM parked WHERE `+among, []any{ids}, s.parkedTargets(&p), func() {
			landed[p.ID] = exchange.Verdict{Fate: exchange.WasParked, Parking: p.Parking}
		}))
}

// replace retires the parked message or document that an arrival takes the place of, unless someone else has.
func (s *Store) replace(w writer, a *exchange.Arrival) (first bool, err error) {
	old := cmp.Or(a.Unparks, a.Document.RetryOf).Number
	if a.Unparks.IsZero() {
		// The lock keeps retention, and a second operator, from the old document.
		if err := scanOne(w, `SELECT id FROM documents WHERE id = ?`+s.db.locking("FOR UPDATE"), []any{old}, new(int64)); err != nil {
			return false, unlessMissing(err)
		}
		err = scanOne(w, `SELECT id FROM documents WHERE retry_of = ?`, []any{old}, new(int64))
		first, err = errors.Is(err, exchange.ErrNotFound), unlessMissing(err)
	} else {
		err = scanOne(w, `DELETE FROM parked WHERE id = ? RETURNING id`, []any{old}, new(int64))
		first, err = err == nil, unlessMissing(err)
	}
	if first {
		err = unlessMissing(s.dismiss(w, old))
	}
	return first, err
}
