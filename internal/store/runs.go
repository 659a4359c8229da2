package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"bitween/internal/exchange"
)

func (s *Store) beginRun(w writer, node string) error {
	_, err := w.exec(`INSERT INTO installation (id) SELECT CAST(? AS BIGINT) WHERE NOT EXISTS (SELECT 1 FROM installation)`, rand.Int64N(1<<exchange.InstallationBits))
	if err != nil {
		return err
	}
	if err := scanOne(w, `UPDATE installation SET last_run = last_run + 1 RETURNING id, last_run`, nil, &s.installation, &s.run); err != nil {
		return err
	}
	if !s.db.shared() {
		// No other run can be alive, since this one has the file's lock.
		earlier, err := scanColumn[int64](w, `SELECT id FROM runs`)
		for _, run := range earlier {
			err = errors.Join(err, endRun(w, run))
		}
		if err != nil {
			return err
		}
	}
	slot, err := freeSlot(w, s.run)
	if err != nil {
		return err
	}
	var newest int64
	err = scanOne(w, `SELECT coalesce(max(id), 0) FROM (
		SELECT max(id) AS id FROM documents UNION ALL SELECT max(id) FROM deliveries
		UNION ALL SELECT max(id) FROM work UNION ALL SELECT max(id) FROM parked) AS newest`, nil, &newest)
	if err != nil {
		return err
	}
	s.ids = exchange.NewIDs(s.installation, slot, newest)
	s.db.identify(s.installation, s.run)
	_, err = w.exec(`INSERT INTO runs (id, node, slot, started_at, seen_at) VALUES (?, ?, ?, `+s.db.now()+`, `+s.db.now()+`)`, s.run, node, slot)
	return err
}

// isAlive is a condition on a row of runs.
func (s *Store) isAlive() string { return `seen_at > ` + s.db.now() + ` - 5000` }

func freeSlot(r reader, run int64) (int64, error) {
	taken, err := scanColumn[int64](r, `SELECT slot FROM runs`)
	for i := range int64(exchange.Slots) {
		if slot := (run + i) % exchange.Slots; !slices.Contains(taken, slot) {
			return slot, err
		}
	}
	return 0, fmt.Errorf("%d nodes are running, which is the most", exchange.Slots)
}

// endRun frees all that a run held. The run's row goes first: that waits for
// its commits under way, and fences off the later ones.
func endRun(w writer, run int64) error {
	for _, statement := range []string{
		`DELETE FROM runs WHERE id = ?`,
		`UPDATE leases SET run = NULL WHERE run = ?`,
		`UPDATE work SET owner = NULL WHERE owner = ?`,
		`DELETE FROM errands WHERE run = ?`,
	} {
		if _, err := w.exec(statement, run); err != nil {
			return err
		}
	}
	return nil
}

// fence fails unless this run is still in the cluster, and keeps it so until
// the transaction ends. It returns the terms of the run's leases.
func (s *Store) fence(w writer) (map[string]int64, error) {
	var terms map[string]int64
	var source string
	var term int64
	err := scanEach(w, `SELECT l.data_source, l.term FROM runs r LEFT JOIN leases l ON l.run = r.id WHERE r.id = ?`+s.db.locking("FOR KEY SHARE OF r"),
		[]any{s.run}, []any{intoText(&source), intoNumber(&term)}, func() {
			if terms == nil {
				terms = map[string]int64{}
			}
			terms[source] = term
		})
	if err == nil && terms == nil {
		err = exchange.ErrRunOver
	}
	return terms, err
}
