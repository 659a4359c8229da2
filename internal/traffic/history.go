package traffic

import (
	"context"
	"sync"
	"time"
)

// Store keeps the samples of every node.
type Store interface {
	// SaveTraffic replaces this run's samples of the same spans.
	SaveTraffic(ctx context.Context, samples ...Sample) error
	// LoadTraffic leaves out the counts by name unless asked for them.
	LoadTraffic(ctx context.Context, step time.Duration, since time.Time, byName bool) ([]Sample, error)
	PurgeTraffic(ctx context.Context, step time.Duration, before time.Time) error
	Backlog(ctx context.Context) (map[string]Backlog, error)
}

// Sample is one node's traffic in one span of time.
type Sample struct {
	Start  time.Time
	Step   time.Duration
	Totals Totals
	ByName ByName
}

// ByName has the gateways and subscriptions that had traffic.
type ByName struct {
	Gateways      map[string]Counts `json:"gateways,omitempty"`
	Subscriptions map[string]Counts `json:"subscriptions,omitempty"`
}

// Backlog is a subscription's pending deliveries.
type Backlog struct {
	Count  int64
	Oldest time.Time
}

// Fine samples are for the last hours, and coarse ones for the week.
const (
	fineStep, fineKept     = 5 * time.Second, 2 * time.Hour
	coarseStep, coarseKept = 5 * time.Minute, 8 * 24 * time.Hour
	// RateSpan is what Recent covers.
	RateSpan = 3 * fineStep
)

// History saves a Counter's counts, and reads those of all nodes.
type History struct {
	Store   Store
	Counter *Counter

	mu           sync.Mutex
	backlog      map[string]Backlog
	backlogStale time.Time
}

// Record saves until ctx ends. An idle node writes nothing. Only the eldest looks at the backlog.
func (h *History) Record(ctx context.Context, isEldest func() bool) {
	var coarse Sample
	for before := h.Counter.Snapshot(); ; {
		start := time.Now().Truncate(fineStep)
		select {
		case <-time.After(time.Until(start.Add(fineStep))):
		case <-ctx.Done():
			return
		}
		now, fine := h.Counter.Snapshot(), Sample{Start: start, Step: fineStep}
		fine.ByName = ByName{fine.Totals.gain(now.Gateways, before.Gateways), fine.Totals.gain(now.Subscriptions, before.Subscriptions)}
		before = now
		if isEldest() {
			backlog, _ := h.Backlog(ctx)
			for _, pending := range backlog {
				fine.Totals.Pending += pending.Count
			}
		}
		if fine.Totals == (Totals{}) {
			continue
		}
		// A store that fails is reported by all that matters more, and leaves a gap in the charts.
		if span := start.Truncate(coarseStep); !span.Equal(coarse.Start) {
			coarse = Sample{Start: span, Step: coarseStep}
			_ = h.Store.PurgeTraffic(ctx, fineStep, start.Add(-fineKept))
			_ = h.Store.PurgeTraffic(ctx, coarseStep, start.Add(-coarseKept))
		}
		coarse.Totals.add(&fine.Totals)
		_ = h.Store.SaveTraffic(ctx, fine, coarse)
	}
}

// gain adds what has been counted between two snapshots, and returns it by name.
func (t *Totals) gain(now, before map[string]*Flow) map[string]Counts {
	gains := map[string]Counts{}
	for name, flow := range now {
		gained := Totals{Counts: flow.Counts, Latencies: flow.Latencies}
		if earlier := before[name]; earlier != nil {
			gained.Counts.add(earlier.Counts, -1)
			gained.Latencies.add(&earlier.Latencies, -1)
		}
		t.add(&gained)
		if gained.Counts != (Counts{}) {
			gains[name] = gained.Counts
		}
	}
	return gains
}

// Backlog is by subscription. Counting a long one takes a while, so it is kept for twenty times as long.
func (h *History) Backlog(ctx context.Context) (map[string]Backlog, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if start := time.Now(); start.After(h.backlogStale) {
		backlog, err := h.Store.Backlog(ctx)
		if err != nil {
			return nil, err
		}
		h.backlog, h.backlogStale = backlog, time.Now().Add(20*time.Since(start))
	}
	return h.backlog, nil
}

// settled is the end of the last fine span that every node has had time to save.
func settled() time.Time { return time.Now().Add(-time.Second / 2).Truncate(fineStep) }

// Recent sums every node's counts over RateSpan.
func (h *History) Recent(ctx context.Context) (ByName, error) {
	end, sum := settled(), ByName{map[string]Counts{}, map[string]Counts{}}
	samples, err := h.Store.LoadTraffic(ctx, fineStep, end.Add(-RateSpan), true)
	addAll := func(sums, more map[string]Counts) {
		for name, counts := range more {
			counts.add(sums[name], 1)
			sums[name] = counts
		}
	}
	for _, sample := range samples {
		if sample.Start.Before(end) {
			addAll(sum.Gateways, sample.ByName.Gateways)
			addAll(sum.Subscriptions, sample.ByName.Subscriptions)
		}
	}
	return sum, err
}

// Series sums every node's totals for each step of a span that ends now. A step
// of hours is included as soon as it has begun, and a short one once it is over.
func (h *History) Series(ctx context.Context, span, step time.Duration) (start time.Time, series []Totals, err error) {
	stored, end := fineStep, settled().Truncate(step)
	if span > fineKept {
		stored, end = coarseStep, end.Add(step)
	}
	start, series = end.Add(-span), make([]Totals, span/step)
	samples, err := h.Store.LoadTraffic(ctx, stored, start, false)
	for i := range samples {
		if place := int(samples[i].Start.Sub(start) / step); place < len(series) {
			series[place].add(&samples[i].Totals)
		}
	}
	return start, series, err
}
