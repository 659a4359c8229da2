package traffic

import (
	"math"
	"time"

	"bitween/internal/exchange"
)

// Counts are of messages that came in and deliveries that finished.
type Counts struct {
	Accepted   int64 `json:"accepted"`
	Duplicates int64 `json:"duplicates"`
	Parked     int64 `json:"parked"`
	Invalid    int64 `json:"invalid" doc:"Of those accepted."`
	Delivered  int64 `json:"delivered"`
	Failed     int64 `json:"failed" doc:"Attempts that failed or were rejected."`
}

// AddVerdicts counts what became of an arrival. One that was split counts as its parts.
func (c *Counts) AddVerdicts(arrival *exchange.Arrival) {
	for _, judged := range arrival.Judged() {
		switch judged.Verdict.Fate {
		case exchange.Stored:
			c.Accepted++
			if judged.Document.Status == exchange.Invalid {
				c.Invalid++
			}
		case exchange.Duplicate:
			c.Duplicates++
		case exchange.WasParked:
			c.Parked++
		}
	}
}

func (c *Counts) add(other Counts, sign int64) {
	c.Accepted += sign * other.Accepted
	c.Duplicates += sign * other.Duplicates
	c.Parked += sign * other.Parked
	c.Invalid += sign * other.Invalid
	c.Delivered += sign * other.Delivered
	c.Failed += sign * other.Failed
}

// Latencies counts durations in buckets. Each ends at 1.41 times the one before, from 1 ms to over a day.
type Latencies struct {
	Buckets [56]int64     `json:"buckets"`
	Sum     time.Duration `json:"sum"`
}

// BucketEnd is the longest duration in a bucket. The last one also has all that are longer.
func BucketEnd(bucket int) time.Duration {
	return time.Duration(math.Exp2(float64(bucket)/2) * float64(time.Millisecond))
}

func (l *Latencies) observe(took time.Duration) {
	bucket := math.Ceil(2 * math.Log2(max(float64(took)/float64(time.Millisecond), 1)))
	l.Buckets[min(int(bucket), len(l.Buckets)-1)]++
	l.Sum += max(took, 0)
}

func (l *Latencies) add(other *Latencies, sign int64) {
	for i, count := range other.Buckets {
		l.Buckets[i] += sign * count
	}
	l.Sum += time.Duration(sign) * other.Sum
}

// Quantile is the end of the bucket that it lies in, or 0 if nothing was counted.
func (l *Latencies) Quantile(q float64) time.Duration {
	var total, seen int64
	for _, count := range l.Buckets {
		total += count
	}
	for i, count := range l.Buckets {
		seen += count
		if count > 0 && float64(seen) >= q*float64(total) {
			return BucketEnd(i)
		}
	}
	return 0
}

// Totals are of all traffic in a span of time.
type Totals struct {
	Counts
	Latencies Latencies `json:"latencies"`
	// Pending is the most that was seen.
	Pending int64 `json:"pending"`
}

func (t *Totals) add(other *Totals) {
	t.Counts.add(other.Counts, 1)
	t.Latencies.add(&other.Latencies, 1)
	t.Pending = max(t.Pending, other.Pending)
}
