package store

import (
	"context"
	"errors"
	"time"

	"bitween/internal/cluster"
	"bitween/internal/exchange"
)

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
