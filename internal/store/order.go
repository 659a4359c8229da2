package store

import (
	"maps"
	"slices"

	"bitween/internal/exchange"
)

// Order is kept by a row in order_heads for each key that has work. It names
// the one chain that may run; the others wait in work with a sequence. The row
// is also the key's lock, so a key cannot be let go just as more work joins it.

var orderHeadsTable = table{
	name: "order_heads", columns: []string{"order_key", "chain", "tail"},
	onConflict: `ON CONFLICT (order_key) DO UPDATE SET tail = order_heads.tail + excluded.tail`,
}

// queueByKey gives a Sequence to the work whose chain does not have its key.
func (s *Store) queueByKey(w writer, work []*exchange.Work) error {
	queues := map[int64][]*exchange.Work{}
	for _, one := range work {
		if key := int64(one.OrderKey); key != 0 {
			queues[key] = append(queues[key], one)
		}
	}
	if len(queues) == 0 {
		return nil
	}
	keys := slices.Sorted(maps.Keys(queues)) // so that nodes lock them in one order
	var values []any
	for _, key := range keys {
		values = append(values, key, queues[key][0].Chain.Number, int64(len(queues[key])))
	}
	if err := w.insert(orderHeadsTable, values); err != nil {
		return err
	}
	among, list := s.db.oneOf("order_key", keys)
	var key, head, tail int64
	return scanEach(w, `SELECT order_key, chain, tail FROM order_heads WHERE `+among, []any{list}, []any{&key, &head, &tail}, func() {
		for i, one := range queues[key] {
			one.Sequence = tail - int64(len(queues[key])-1-i)
			if one.Chain.Number == head {
				one.Sequence = 0
			}
		}
	})
}

const nextInOrder = `FROM work WHERE work.order_key = order_heads.order_key AND sequence IS NOT NULL ORDER BY sequence LIMIT 1`

// passOn gives each key to the next chain that waits for it, if one of the chains
// that have ended has it. The work that takes says yes to becomes this run's.
func (s *Store) passOn(w writer, ended []exchange.Attempt, takes func(exchange.ID) bool) error {
	if len(ended) == 0 {
		return nil
	}
	freed, err := s.lockFreedKeys(w, ended)
	if err != nil {
		return err
	}
	var key, next int64
	var continued, emptied, taken, left []int64
	among, list := s.db.oneOf("order_key", freed)
	err = scanEach(w, `SELECT order_key, (SELECT id `+nextInOrder+`) FROM order_heads WHERE `+among, []any{list}, []any{&key, intoNumber(&next)}, func() {
		switch {
		case next == 0:
			emptied = append(emptied, key)
		case takes(s.id(next)):
			continued = append(continued, key)
			taken = append(taken, next)
		default:
			continued = append(continued, key)
			left = append(left, next)
		}
	})
	change := func(statement, column string, values []int64, args ...any) {
		if among, list := s.db.oneOf(column, values); err == nil && len(values) > 0 {
			err = w.queue(statement+` WHERE `+among, append(args, list)...)
		}
	}
	change(`DELETE FROM order_heads`, "order_key", emptied)
	change(`UPDATE order_heads SET chain = (SELECT chain `+nextInOrder+`)`, "order_key", continued)
	change(`UPDATE work SET sequence = NULL, owner = ?`, "id", taken, s.run)
	change(`UPDATE work SET sequence = NULL`, "id", left)
	return err
}

// lockFreedKeys locks the keys of chains that have ended, and returns those that such a chain had.
func (s *Store) lockFreedKeys(w writer, ended []exchange.Attempt) (freed []int64, err error) {
	chains := make(map[int64]bool, len(ended))
	var keys []int64
	for _, attempt := range ended {
		keys = append(keys, int64(attempt.OrderKey))
		chains[attempt.Chain.Number] = true
	}
	among, list := s.db.oneOf("order_key", keys)
	var key, head int64
	err = scanEach(w, `SELECT order_key, chain FROM order_heads WHERE `+among+` ORDER BY order_key`+s.db.locking("FOR UPDATE"), []any{list}, []any{&key, &head}, func() {
		if chains[head] {
			freed = append(freed, key)
		}
	})
	return freed, err
}
