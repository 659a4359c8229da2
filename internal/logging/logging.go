// Package logging writes the log, and keeps an outage from flooding it.
package logging

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// Each message may be written so often at once, and then once in each interval.
const burst, interval = 20, 30 * time.Second

// New takes the format text or json.
func New(out io.Writer, format string, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewTextHandler(out, options)
	if format == "json" {
		handler = slog.NewJSONHandler(out, options)
	}
	// Bounded, since a library's messages may all differ.
	messages, _ := simplelru.NewLRU[string, *allowance](1000, nil)
	return slog.New(sparing{handler, &allowances{messages: messages}})
}

// sparing leaves out a message that comes too often. The next one that it writes says how many.
type sparing struct {
	slog.Handler
	*allowances
}

type allowances struct {
	mu       sync.Mutex
	messages *simplelru.LRU[string, *allowance]
}

type allowance struct {
	*rate.Limiter
	omitted int
}

func (a *allowances) admit(message string, at time.Time) (omitted int, admitted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	left, known := a.messages.Get(message)
	if !known {
		left = &allowance{Limiter: rate.NewLimiter(rate.Every(interval), burst)}
		a.messages.Add(message, left)
	}
	if !left.AllowN(at, 1) {
		left.omitted++
		return 0, false
	}
	omitted, left.omitted = left.omitted, 0
	return omitted, true
}

func (s sparing) Handle(ctx context.Context, record slog.Record) error {
	omitted, admitted := s.admit(record.Message, record.Time)
	if !admitted {
		return nil
	} else if omitted > 0 {
		record.Add("omitted", omitted)
	}
	return s.Handler.Handle(ctx, record)
}

func (s sparing) WithAttrs(attrs []slog.Attr) slog.Handler {
	return sparing{s.Handler.WithAttrs(attrs), s.allowances}
}

func (s sparing) WithGroup(name string) slog.Handler {
	return sparing{s.Handler.WithGroup(name), s.allowances}
}
