package store

import (
	"cmp"
	"context"
	"errors"

	"bitween/internal/exchange"
)

// Accept stores each arrival's key, document and work owed, all in one
// transaction, and says what became of each.
func (s *Store) Accept(ctx context.Context, arrivals []*exchange.Arrival) (verdicts []exchange.Verdict, err error) {
	err = s.add(ctx, func(w writer, added *additions) error {
		settled, err := s.settleEarly(w, arrivals)
		if err != nil {
			return err
		}
		holders, err := s.claim(w, arrivals, settled)
		if err != nil {
			return err
		}
		verdicts = make([]exchange.Verdict, len(arrivals))
		added.documents = make([]any, 0, len(arrivals)*len(documentsTable.columns))
		for i, a := range arrivals {
			if verdict, ok := settled[a.Document.ID]; ok {
				verdicts[i] = verdict
				continue
			}
			switch verdicts[i] = judge(a, holders); verdicts[i].Fate {
			case exchange.WasParked:
				added.addParked(a.Document, verdicts[i].Parking)
			case exchange.Stored:
				added.addArrival(a)
			}
		}
		return nil
	})
	return verdicts, err
}

// settleEarly gives the verdicts of the arrivals that must not be stored now.
func (s *Store) settleEarly(w writer, arrivals []*exchange.Arrival) (map[exchange.ID]exchange.Verdict, error) {
	terms, err := s.fence(w)
	if err != nil {
		return nil, err
	}
	settled, err := s.findLanded(w, arrivals)
	if err != nil {
		return nil, err
	}
	replaced := map[exchange.ID]bool{}
	for _, a := range arrivals {
		id, replaces := a.Document.ID, cmp.Or(a.Unparks, a.Document.RetryOf)
		if _, landed := settled[id]; a.Term != 0 && a.Term != terms[a.Document.DataSource] {
			settled[id] = exchange.Verdict{Fate: exchange.Fenced}
		} else if !landed && !replaces.IsZero() {
			if first, err := s.replace(w, a); err != nil {
				return nil, err
			} else if !first || replaced[replaces] {
				settled[id] = exchange.Verdict{Fate: exchange.Gone}
			}
			replaced[replaces] = true
		}
	}
	return settled, nil
}

func judge(a *exchange.Arrival, holders map[exchange.KeyHash]exchange.Holder) exchange.Verdict {
	if a.Park.Reason != "" {
		return exchange.Verdict{Fate: exchange.WasParked, Parking: a.Park}
	}
	if a.Key == nil || a.Key.Horizon == exchange.NoHolder || holders[a.Key.Hash].Document == a.Document.ID {
		return exchange.Verdict{Fate: exchange.Stored}
	}
	return a.Key.Against(holders[a.Key.Hash])
}

// claim returns who holds each of the arrivals' keys once the first arrival
// with each key has made its claim.
func (s *Store) claim(w writer, arrivals []*exchange.Arrival, settled map[exchange.ID]exchange.Verdict) (map[exchange.KeyHash]exchange.Holder, error) {
	holders := make(map[exchange.KeyHash]exchange.Holder, len(arrivals))
	claims := make([]keyClaim, 0, len(arrivals))
	for _, a := range arrivals {
		if _, done := settled[a.Document.ID]; done || a.Key == nil {
			continue
		}
		if _, claimed := holders[a.Key.Hash]; !claimed {
			holders[a.Key.Hash] = exchange.Holder{Document: a.Document.ID, Body: a.Key.Body}
			claims = append(claims, keyClaim{a.Key.Hash, keyRow{a.Key.Realm, a.Key.Body, a.Document.ID.Number}, a.Key.Horizon})
		}
	}
	taken, err := w.claimKeys(claims)
	for hash, row := range taken {
		holders[hash] = exchange.Holder{Document: s.id(row.document), Body: row.body}
	}
	return holders, err
}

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
