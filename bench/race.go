package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"bitween/test/rig"
)

// figures are those of one run. One that was not measured is 0.
type figures struct {
	rate, cpuMicros, peakMiB, diskBytes float64
	medianMillis, p99Millis             float64
}

// finish ends a program that has done count messages in the time given.
func (r *running) finish(count int, took time.Duration) figures {
	f := figures{rate: float64(count) / took.Seconds(), peakMiB: float64(r.PeakMemory() >> 20)}
	r.Terminate()
	if f.cpuMicros = r.CPU().Seconds() * 1e6 / float64(count); r.diskBytes != nil {
		f.diskBytes = float64(r.diskBytes()) / float64(count)
	}
	return f
}

// await looks often, but not so often as to take time from the program.
func (r *running) await(b *bench, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if r.Exited() && !done() || time.Since(start) > 3*time.Minute || b.Context().Err() != nil {
			b.Fatalf("it did not finish:\n%s", r.Log())
		}
	}
}

// race runs the contenders in turn, round after round, and prints their medians.
func (b *bench) race(title string, field []contender, run func(*bench, contender) figures) {
	field = slices.DeleteFunc(field, func(c contender) bool { return !regexp.MustCompile(b.only).MatchString(c.name) })
	runs := map[string][]figures{}
	for range b.rounds {
		for _, c := range field {
			b.part(func(b *bench) { runs[c.name] = append(runs[c.name], run(b, c)) })
		}
	}
	fmt.Printf("%s; medians of %d\n", title, b.rounds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, c := range field {
		own, first, rival := medians(runs[c.name]), medians(runs[field[0].name]), medians(runs[c.rival])
		cells := []string{c.name, fmt.Sprintf("%.0f/s", own.rate), fmt.Sprintf("%.0f%% of %s", 100*own.rate/first.rate, field[0].name), ratio(own.rate, rival.rate, c.rival)}
		if own.p99Millis > 0 {
			cells = []string{c.name, fmt.Sprintf("median %.2f ms", own.medianMillis), fmt.Sprintf("p99 %.2f ms", own.p99Millis), ratio(own.p99Millis, rival.p99Millis, c.rival)}
		}
		fmt.Fprintf(table, "%s\t%.1f µs CPU\t%s\t%.0f MiB\t%.0f B on disk\n", strings.Join(cells, "\t"), own.cpuMicros, ratio(own.cpuMicros, rival.cpuMicros, "it"), own.peakMiB, own.diskBytes)
	}
	rig.Check(b, table.Flush())
}

func ratio(own, other float64, name string) string {
	if other == 0 {
		return ""
	}
	return fmt.Sprintf("%.2fx %s", own/other, name)
}

func medians(runs []figures) (middle figures) {
	fields := func(f *figures) []*float64 {
		return []*float64{&f.rate, &f.cpuMicros, &f.peakMiB, &f.diskBytes, &f.medianMillis, &f.p99Millis}
	}
	for i, field := range fields(&middle) {
		values := make([]float64, len(runs))
		for n := range runs {
			values[n] = *fields(&runs[n])[i]
		}
		*field = quantile(values, 0.5)
	}
	return middle
}

func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}
