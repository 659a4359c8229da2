package store

import (
	"context"
	"time"

	"bitween/internal/traffic"
)

var trafficTable = table{
	name: "traffic", columns: []string{"step", "start", "run", "totals", "by_name"},
	onConflict: `ON CONFLICT (step, start, run) DO UPDATE SET totals = excluded.totals`,
}

// SaveTraffic implements traffic.Store, as do the other methods in this file.
func (s *Store) SaveTraffic(ctx context.Context, samples ...traffic.Sample) error {
	var values []any
	for _, sample := range samples {
		values = append(values, sample.Step.Milliseconds(), sample.Start.UnixMilli(), s.run, asJSON(sample.Totals, true), asJSON(sample.ByName, true))
	}
	return s.db.write(ctx, func(w writer) error { return w.insert(trafficTable, values) })
}

func (s *Store) LoadTraffic(ctx context.Context, step time.Duration, since time.Time, byName bool) (samples []traffic.Sample, err error) {
	sample := traffic.Sample{Step: step}
	err = s.db.read(ctx, func(r reader) error {
		return scanEach(r, `SELECT start, totals, CASE WHEN ? = 1 THEN by_name END FROM traffic WHERE step = ? AND start >= ?`, []any{flag(byName), step.Milliseconds(), since.UnixMilli()},
			[]any{intoTime(&sample.Start), intoJSON(&sample.Totals), intoJSON(&sample.ByName)}, func() { samples = append(samples, sample) })
	})
	return samples, err
}

func (s *Store) PurgeTraffic(ctx context.Context, step time.Duration, before time.Time) error {
	_, err := s.execute(ctx, `DELETE FROM traffic WHERE step = ? AND start < ?`, step.Milliseconds(), before.UnixMilli())
	return err
}

func (s *Store) Backlog(ctx context.Context) (map[string]traffic.Backlog, error) {
	backlog := map[string]traffic.Backlog{}
	return backlog, s.db.read(ctx, func(r reader) error {
		var subscription string
		var count, oldest int64
		return scanEach(r, `SELECT subscription, count(*), min(chain) FROM work GROUP BY subscription`, nil, []any{&subscription, &count, &oldest}, func() {
			backlog[subscription] = traffic.Backlog{Count: count, Oldest: s.id(oldest).Time()}
		})
	})
}
