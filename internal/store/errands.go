package store

import (
	"context"
	"errors"
	"time"

	"bitween/internal/cluster"
	"bitween/internal/exchange"
)

// SendErrand implements cluster.Store, as do the other methods in this file.
func (s *Store) SendErrand(ctx context.Context, node string, request []byte) (int64, error) {
	id := s.NewID().Number
	return id, s.db.write(ctx, func(w writer) error {
		if err := s.requireOneKey(w); err != nil {
			return err
		}
		// Those whose askers gave up.
		if _, err := w.exec(`DELETE FROM errands WHERE id < ?`, exchange.FirstNumberAt(time.Now().Add(-time.Hour))); err != nil {
			return err
		}
		var run int64
		if err := scanOne(w, `SELECT id FROM runs WHERE node = ? ORDER BY id DESC LIMIT 1`, []any{text(node)}, &run); err != nil {
			return noSuchNode(err)
		}
		_, err := w.exec(`INSERT INTO errands (id, run, request) VALUES (?, ?, ?)`, id, run, request)
		return err
	})
}

func (s *Store) TakeErrands(ctx context.Context) (errands []cluster.Errand, err error) {
	err = s.db.write(ctx, func(w writer) error {
		var errand cluster.Errand
		return scanEach(w, `UPDATE errands SET taken = 1 WHERE run = ? AND taken = 0 RETURNING id, request`, []any{s.run},
			[]any{&errand.ID, &errand.Request}, func() { errands = append(errands, errand) })
	})
	return errands, err
}

func (s *Store) AnswerErrand(ctx context.Context, id int64, reply []byte) error {
	_, err := s.execute(ctx, `UPDATE errands SET reply = ? WHERE id = ?`, reply, id)
	return err
}

func (s *Store) CollectErrand(ctx context.Context, id int64) (reply []byte, err error) {
	if err := s.readOne(ctx, `SELECT reply FROM errands WHERE id = ?`, []any{id}, &reply); err != nil || reply == nil {
		return nil, noSuchNode(err)
	}
	_, err = s.execute(ctx, `DELETE FROM errands WHERE id = ?`, id)
	return reply, err
}

func noSuchNode(err error) error {
	if errors.Is(err, exchange.ErrNotFound) {
		return cluster.ErrNoSuchNode
	}
	return err
}
