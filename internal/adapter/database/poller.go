package database

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// CheckPoll implements adapter.Polled.
func (s *Settings) CheckPoll(poll *adapter.Poll) (problems spec.Problems) {
	switch query := s.dialect.parse(poll.Query); {
	case len(query.names) > 0 || query.hasOwnPlaceholder:
		problems.Add("query", "takes no parameters; Bitween adds the condition on the cursor itself")
	case query.has("LIMIT", "FETCH", "OFFSET"):
		problems.Add("query", "leave out its limit, which would hide the other rows; Bitween reads it a page at a time")
	case poll.Cursor != "" && query.has("SKIP") && query.has("LOCKED"):
		problems.Add("query", "leave out SKIP LOCKED, or the cursor would pass the rows that are locked")
	case query.problem() != "":
		problems.Add("query", "%s", query.problem())
	}
	switch marking := s.dialect.parse(poll.MarkDone); {
	case marking.problem() != "":
		problems.Add("markDone", "%s", marking.problem())
	case poll.MarkDone != "" && !marking.namesARow():
		problems.Add("markDone", "would mark rows that were not read; say which row it is for, like WHERE id = :id")
	}
	return problems
}

// bookmark is stored in the same transaction as the rows before it.
type bookmark struct {
	// PolledAt is the end of the last scheduled poll.
	PolledAt time.Time `json:"polledAt,omitzero"`
	// Column is the cursor that the rest is for. See the type cursor.
	Column  string   `json:"column,omitempty"`
	Settled position `json:"settled,omitempty"`
	Head    position `json:"head,omitempty"`
	Taken   []uint64 `json:"taken,omitempty"`
}

// poller is the consumer of one subscription's receive.
type poller struct {
	*pager
	adapter.Endpoint
	// One of these two sees to it that each row is taken once.
	cursor  *cursor
	marking *marking

	polledAt time.Time
	accept   func(...adapter.Incoming)
	// advice goes with the next thing that is passed on.
	advice    string
	checkedAt time.Time
}

// Consume implements adapter.Connection.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	pages, err := c.newPager(ctx, endpoint.Poll)
	if err != nil {
		return nil, err
	}
	var saved bookmark
	if len(endpoint.Bookmark) > 0 {
		if err := json.Unmarshal(endpoint.Bookmark, &saved); err != nil {
			return nil, fmt.Errorf("its stored cursor is damaged: %w", err)
		}
	}
	p := &poller{pager: pages, Endpoint: endpoint, polledAt: saved.PolledAt}
	if endpoint.Poll.Cursor != "" {
		p.cursor = newCursor(p, saved)
	} else {
		p.marking = newMarking(p)
	}
	return p, nil
}

func (p *poller) Receive(ctx context.Context, accept func(...adapter.Incoming)) (err error) {
	p.accept = accept
	due := time.Now()
	if p.Poll.Schedule != "" {
		// From the last poll, so that one that fell into an outage is made up for.
		p.polledAt = cmp.Or(p.polledAt, due)
		due = p.Poll.Next(p.polledAt)
		p.passBookmark()
	}
	for err == nil {
		var settle <-chan time.Time
		if p.cursor != nil && p.cursor.candidate != nil {
			settle = time.After(time.Until(p.cursor.candidate.due))
		}
		select {
		case <-p.RunNow:
			due = time.Now()
		case <-time.After(time.Until(due)):
			due, err = p.pollOnce(ctx)
		case <-settle:
			err = p.cursor.settle(ctx)
		case <-p.alive.Done():
			err = context.Cause(p.alive)
		case <-ctx.Done():
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Stopping cut the query short.
	}
	return err
}

func (p *poller) pollOnce(ctx context.Context) (next time.Time, err error) {
	if more, err := p.takeNew(ctx); more || err != nil {
		return time.Now(), err
	}
	// Seldom, since it may have to read the whole table.
	if time.Since(p.checkedAt) > time.Hour {
		warning, err := p.unordered(ctx)
		if p.advice, p.checkedAt = cmp.Or(warning, p.advice), time.Now(); err != nil {
			return next, err
		}
	}
	if p.Poll.Schedule != "" {
		p.polledAt = time.Now()
	}
	if p.Poll.Schedule != "" || p.advice != "" {
		p.passBookmark()
	}
	return p.Poll.Next(time.Now()), nil
}

// takeNew passes on the rows that are new, and reports whether it stopped short of their end.
func (p *poller) takeNew(ctx context.Context) (more bool, err error) {
	if p.cursor != nil {
		return p.cursor.advance(ctx)
	}
	return false, p.marking.takeAll(ctx)
}

// pass hands rows on as the budget allows. The last one carries the bookmark.
func (p *poller) pass(ctx context.Context, rows []row) error {
	const stepBytes = 256 << 10
	for len(rows) > 0 {
		if err := p.budget.Wait(ctx); err != nil {
			return err
		}
		var step []adapter.Incoming
		for room, bytes := max(p.budget.Room(), 1), 0; len(rows) > 0 && len(step) < room && bytes < stepBytes; rows = rows[1:] {
			message := exchange.Message{MessageID: rows[0].at.id(), Body: rows[0].body, Envelope: exchange.Envelope{ContentType: "application/json"}}
			step, bytes = append(step, adapter.Incoming{Message: message, Receipt: rows[0].marks}), bytes+len(message.Body)
		}
		if len(rows) == 0 && p.cursor != nil {
			step[len(step)-1].Bookmark = p.bookmark()
		}
		p.accept(step...)
	}
	return nil
}

func (p *poller) passBookmark() {
	p.accept(adapter.Incoming{Bookmark: p.bookmark(), OnlyBookmark: true, Advice: p.advice})
	p.advice = ""
}

func (p *poller) bookmark() []byte {
	mark := bookmark{PolledAt: p.polledAt}
	if p.cursor != nil {
		p.cursor.note(&mark)
	}
	encoded, _ := json.Marshal(mark) // Nothing in it can fail.
	return encoded
}

func (p *poller) Ack(ctx context.Context, receipts []adapter.Receipt) error {
	if p.cursor != nil {
		return nil // It was stored with the rows.
	}
	return p.marking.finish(ctx, receipts)
}

func (p *poller) AcksInAnyOrder() bool { return true }

// Close has nothing to hand back: the rows never left.
func (p *poller) Close() {}
