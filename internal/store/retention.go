package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bitween/internal/exchange"
)

// retentionBatch keeps each of retention's turns at the writer to a few milliseconds.
const retentionBatch = 200

// PurgeJourneys deletes each journey that has been finished for longer than the
// retention of its first document's type, unless it owes work or needs
// attention. No retention is shorter than shortest.
func (s *Store) PurgeJourneys(ctx context.Context, shortest time.Duration, retentionOf func(informationType string) time.Duration) (deleted int64, err error) {
	now := time.Now()
	for after, seen := int64(0), retentionBatch; seen == retentionBatch && err == nil; {
		var informationType string
		cutoffs := map[int64]time.Time{}
		seen = 0
		err = s.db.read(ctx, func(r reader) error {
			return scanEach(r, `SELECT id, information_type FROM documents WHERE id > ? AND id < ? AND journey IS NULL ORDER BY id LIMIT ?`,
				[]any{after, exchange.FirstNumberAt(now.Add(-shortest)), retentionBatch}, []any{&after, &informationType}, func() {
					seen++
					if cutoff := now.Add(-retentionOf(informationType)); after < exchange.FirstNumberAt(cutoff) {
						cutoffs[after] = cutoff
					}
				})
		})
		if err == nil && len(cutoffs) > 0 {
			err = s.db.write(ctx, func(w writer) error {
				count, err := s.deleteFinished(w, cutoffs)
				deleted += count
				return err
			})
		}
	}
	return deleted, err
}

func (s *Store) deleteFinished(w writer, cutoffs map[int64]time.Time) (int64, error) {
	documents, err := s.finishedDocuments(w, cutoffs)
	if err != nil || len(documents) == 0 {
		return 0, err
	}
	among, list := s.db.oneOf("document", documents)
	gone, err := scanColumn[int64](w, `DELETE FROM deliveries WHERE `+among+` RETURNING id`, list)
	if err != nil {
		return 0, err
	}
	// That waited for any retry by hand that had the chain's lock, so this sees its work.
	if err := scanOne(w, `SELECT id FROM work WHERE `+among+` LIMIT 1`, []any{list}, new(int64)); !errors.Is(err, exchange.ErrNotFound) {
		return 0, cmp.Or(err, errors.New("a journey was retried just as it expired"))
	}
	if _, err := w.exec(`DELETE FROM inputs WHERE `+among, list); err != nil {
		return 0, err
	}
	among, list = s.db.oneOf("id", documents)
	deleted, err := w.exec(`DELETE FROM documents WHERE `+among, list)
	if err != nil {
		return 0, err
	}
	return deleted, insertAll(w, withoutFilters(s.unindexed(append(gone, documents...))...))
}

// finishedDocuments returns every document of those journeys that may go.
func (s *Store) finishedDocuments(r reader, cutoffs map[int64]time.Time) ([]int64, error) {
	roots := slices.Collect(maps.Keys(cutoffs))
	amongIDs, list := s.db.oneOf("id", roots)
	amongJourneys, _ := s.db.oneOf("journey", roots)
	members, kept := map[int64][]int64{}, map[int64]bool{}
	var id, root int64
	var busy bool
	var finished time.Time
	err := scanEach(r, `SELECT d.id, d.root, (SELECT max(finished_at) FROM deliveries WHERE document = d.id),
			CASE WHEN EXISTS (SELECT 1 FROM work WHERE document = d.id) OR EXISTS (SELECT 1 FROM attention WHERE document = d.id) THEN 1 ELSE 0 END
		FROM (SELECT id, id AS root FROM documents WHERE `+amongIDs+` UNION ALL SELECT id, journey FROM documents WHERE journey IS NOT NULL AND `+amongJourneys+`) AS d`,
		[]any{list, list}, []any{&id, &root, intoTime(&finished), intoFlag(&busy)}, func() {
			members[root] = append(members[root], id)
			kept[root] = kept[root] || busy || finished.After(cutoffs[root]) || s.id(id).Time().After(cutoffs[root])
		})
	var documents []int64
	for root, ids := range members {
		if !kept[root] {
			documents = append(documents, ids...)
		}
	}
	return documents, err
}

// PurgeLeftovers deletes the dismissed parked messages, and the bulk jobs, from before a time.
func (s *Store) PurgeLeftovers(ctx context.Context, before time.Time) (err error) {
	for _, statement := range []string{
		`DELETE FROM parked WHERE id IN (SELECT id FROM parked p WHERE id < ? AND NOT EXISTS (SELECT 1 FROM attention WHERE id = p.id) LIMIT 100)`,
		`DELETE FROM job_items WHERE (job, exchange) IN (SELECT job, exchange FROM job_items WHERE job < ? LIMIT 5000)`,
		`DELETE FROM jobs WHERE id < ?`,
	} {
		for deleted := int64(1); deleted > 0 && err == nil; {
			deleted, err = s.execute(ctx, statement, exchange.FirstNumberAt(before))
		}
	}
	return err
}
