// Package batch groups items without a timer: a taker gets whatever arrived
// while it was busy, so a lone item waits for nothing and a flood makes large
// batches.
package batch

import (
	"iter"
	"sync"
)

// Queue is an unbounded first-in, first-out queue. Its users bound what they put in.
type Queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	closed  bool
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] {
	q := &Queue[T]{}
	q.changed.L = &q.mu
	return q
}

// Put adds items, and reports false if the queue is closed.
func (q *Queue[T]) Put(items ...T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.items = append(q.items, items...)
		q.changed.Signal()
	}
	return !q.closed
}

// Batches yields the items, a batch at a time, until the queue is closed and empty.
func (q *Queue[T]) Batches(limit Limit[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for {
			if items := q.take(limit); items == nil || !yield(items) {
				return
			}
		}
	}
}

func (q *Queue[T]) take(limit Limit[T]) []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 && !q.closed {
		q.changed.Wait()
	}
	return limit.Cut(&q.items)
}

// Close lets takers finish what is queued.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

// Limit bounds a batch by count and by bytes. An item that is over Bytes by
// itself makes a batch of one.
type Limit[T any] struct {
	Items int
	Bytes int
	Size  func(T) int
}

// Cut removes the first batch from items and returns it.
func (l Limit[T]) Cut(items *[]T) []T {
	count, bytes := 0, 0
	for _, item := range *items {
		bytes += l.Size(item)
		if count == l.Items || count > 0 && bytes > l.Bytes {
			break
		}
		count++
	}
	if count == 0 {
		return nil
	}
	// A copy, so that the rest does not keep the batch's bodies alive.
	first := append([]T(nil), (*items)[:count]...)
	clear((*items)[:count])
	*items = (*items)[count:]
	return first
}
