package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"bitween/internal/cluster"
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

// Run implements cluster.Store, as do the other methods in this file.
func (s *Store) Run() int64 { return s.run }

func (s *Store) Join(ctx context.Context) error {
	_, err := s.execute(ctx, `UPDATE runs SET leaving = 0, seen_at = `+s.db.now()+` WHERE id = ?`, s.run)
	return err
}

// Heartbeat writes nothing where there is nobody to read it.
func (s *Store) Heartbeat(ctx context.Context) error {
	if !s.db.shared() {
		return nil
	}
	return s.control.write(ctx, func(w writer) error {
		alive, err := w.exec(`UPDATE runs SET seen_at = `+s.db.now()+` WHERE id = ?`, s.run)
		if err == nil && alive == 0 {
			return exchange.ErrRunOver
		}
		return err
	})
}

func (s *Store) View(ctx context.Context) (cluster.View, error) {
	view := cluster.View{Shared: s.db.shared(), Leases: map[string]cluster.Lease{}}
	err := s.control.read(ctx, func(r reader) error {
		var run cluster.Run
		var source string
		var lease cluster.Lease
		silence := into(&run.Silence, func(millis int64) time.Duration { return time.Duration(millis*flag(view.Shared)) * time.Millisecond })
		return errors.Join(
			scanOne(r, `SELECT config_revision, (SELECT count(*) FROM errands WHERE run = ? AND taken = 0) FROM installation`, []any{s.run}, &view.Revision, intoFlag(&view.HasErrands)),
			scanEach(r, `SELECT id, node, CASE WHEN name IS NULL THEN 1 ELSE 0 END, leaving, started_at, `+s.db.now()+` - seen_at FROM runs LEFT JOIN disabled_nodes ON name = node ORDER BY id`, nil,
				[]any{&run.ID, &run.Node, intoFlag(&run.Enabled), intoFlag(&run.Leaving), intoTime(&run.Started), silence}, func() { view.Runs = append(view.Runs, run) }),
			scanEach(r, `SELECT data_source, run, term FROM leases WHERE run IS NOT NULL`, nil, []any{&source, &lease.Run, &lease.Term}, func() { view.Leases[source] = lease }))
	})
	return view, err
}

func (s *Store) RemoveIfSilent(ctx context.Context, run int64, silence time.Duration) error {
	return s.control.write(ctx, func(w writer) error {
		// Asked twice: first so as not to interrupt a run that has come back, then under the row's lock.
		isSilent := `SELECT id FROM runs WHERE id = ? AND seen_at < ` + s.db.now() + ` - ?`
		err := scanOne(w, isSilent, []any{run, silence.Milliseconds()}, &run)
		if err == nil {
			err = s.db.interrupt(w, s.installation, run)
		}
		if err == nil {
			err = scanOne(w, isSilent+s.db.locking("FOR UPDATE"), []any{run, silence.Milliseconds()}, &run)
		}
		if err == nil {
			err = endRun(w, run)
		}
		return unlessMissing(err)
	})
}

func (s *Store) TakeFreeLease(ctx context.Context, dataSource string) (term int64, err error) {
	err = s.control.write(ctx, func(w writer) error {
		if _, err := s.fence(w); err != nil {
			return err
		}
		return unlessMissing(scanOne(w, `INSERT INTO leases (data_source, run, term) VALUES (?, ?, 1)
			ON CONFLICT (data_source) DO UPDATE SET run = excluded.run, term = leases.term + 1 WHERE leases.run IS NULL RETURNING term`, []any{dataSource, s.run}, &term))
	})
	if err != nil {
		return 0, err
	}
	return term, nil
}

func (s *Store) DropLease(ctx context.Context, dataSource string) error {
	_, err := s.execute(ctx, `UPDATE leases SET run = NULL WHERE data_source = ? AND run = ?`, dataSource, s.run)
	return err
}

func (s *Store) Leave(ctx context.Context) error {
	return s.control.write(ctx, func(w writer) error {
		_, err := w.exec(`UPDATE runs SET leaving = 1, report = NULL WHERE id = ?`, s.run)
		if err == nil {
			_, err = w.exec(`UPDATE leases SET run = NULL WHERE run = ?`, s.run)
		}
		return err
	})
}

func (s *Store) SaveReport(ctx context.Context, report []byte) error {
	return s.control.write(ctx, func(w writer) error {
		_, err := w.exec(`UPDATE runs SET report = ? WHERE id = ?`, report, s.run)
		return err
	})
}

func (s *Store) OthersReports(ctx context.Context) ([][]byte, error) {
	return readColumn[[]byte](ctx, s, `SELECT report FROM runs WHERE id <> ? AND report IS NOT NULL`, s.run)
}

// DisabledNodes includes those that are not running.
func (s *Store) DisabledNodes(ctx context.Context) ([]string, error) {
	return readColumn[string](ctx, s, `SELECT name FROM disabled_nodes ORDER BY name`)
}

// EnableNode enables or disables a node by its name.
func (s *Store) EnableNode(ctx context.Context, name string, enabled bool) error {
	statement := `INSERT INTO disabled_nodes VALUES (?) ON CONFLICT DO NOTHING`
	if enabled {
		statement = `DELETE FROM disabled_nodes WHERE name = ?`
	}
	_, err := s.execute(ctx, statement, name)
	return err
}
