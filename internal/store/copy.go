package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// copied is every table with something that outlives a run.
var copied = []table{
	newTable("installation", "id, config_revision, last_run, admin_token_hash, key_fingerprint"),
	resourcesTable, trafficTable, bookmarksTable,
	newTable("dedupe_keys", keyColumns),
	documentsTable, deliveriesTable, workTable, parkedTable, inputsTable, blocksTable, newTable("order_heads", "order_key, chain, tail"),
	newTable("attention", "id, document, order_key, alerted"), newTable("partner_keys", "id, partner, hint, hash"),
	newTable("jobs", jobColumns+", reached"), newTable("job_items", "job, exchange, is_document, result"),
	newTable("accounts", accountColumns+", subject, by_claim"), newTable("sessions", "hash, account, expires_at"), tokensTable, auditTable,
}

// Progress is told how many rows are copied so far, and of how many.
type Progress func(done, total int64)

// CopyTo moves the installation into an empty store, in one transaction. Both
// stores can then only be closed.
func (s *Store) CopyTo(ctx context.Context, to *Store, progress Progress) error {
	if err := s.db.settleKeys(ctx); err != nil {
		return err
	}
	ctx = context.WithValue(ctx, unhurried{}, true)
	return s.db.read(ctx, func(r reader) error {
		total, err := countRows(r, copied)
		if err != nil {
			return err
		}
		return to.db.write(ctx, func(w writer) error {
			if err := to.clearForCopy(w); err != nil {
				return err
			}
			var done int64
			for _, t := range copied {
				if err := copyTable(r, w, t, func(rows int) { done += int64(rows); progress(done, total) }); err != nil {
					return fmt.Errorf("%s: %w", t.name, err)
				}
			}
			if arrived, err := countRows(w, copied); err != nil || arrived != total {
				return errors.Join(err, fmt.Errorf("%d of %d rows arrived", arrived, total))
			}
			return nil
		})
	})
}

func (s *Store) clearForCopy(w writer) error {
	if err := s.db.exclude(w); err != nil {
		return err
	}
	var others int64
	if err := scanOne(w, `SELECT count(*) FROM runs WHERE id <> ? AND `+s.isAlive(), []any{s.run}, &others); err != nil {
		return err
	}
	if used, err := countRows(w, copied[1:]); err != nil {
		return err
	} else if used+others > 0 {
		return errors.New("the destination is in use; copy into an empty database that no node is running on")
	}
	_, err := w.exec(`DELETE FROM installation; DELETE FROM runs; DELETE FROM leases; DELETE FROM setup_links`)
	return err
}

func countRows(r reader, tables []table) (total int64, err error) {
	for _, t := range tables {
		var count int64
		if err := scanOne(r, `SELECT count(*) FROM `+t.name, nil, &count); err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

func copyTable(r reader, w writer, t table, copiedRows func(int)) error {
	const batchRows, batchBytes = 5000, 16 << 20
	row, targets := make([]any, len(t.columns)), make([]any, len(t.columns))
	for i := range row {
		targets[i] = &row[i]
	}
	result, err := r.query(`SELECT ` + strings.Join(t.columns, ", ") + ` FROM ` + t.name)
	if err != nil {
		return err
	}
	defer result.Close()
	for more := true; more; {
		var values []any
		for bytes := 0; bytes < batchBytes && len(values) < batchRows*len(row); {
			more = result.Next()
			if !more {
				break
			}
			if err := result.Scan(targets...); err != nil {
				return err
			}
			for _, value := range row {
				body, _ := value.([]byte)
				values = append(values, value)
				bytes += len(body)
			}
		}
		if err := w.insert(t, values); err != nil {
			return err
		}
		copiedRows(len(values) / len(row))
	}
	return result.Err()
}
