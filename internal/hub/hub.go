// Package hub puts the parts together, and starts and stops them in order.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"

	"bitween/internal/api"
	"bitween/internal/backoff"
	"bitween/internal/catalog"
	"bitween/internal/tracing"
)

// Options are what `bitween serve` is given.
type Options struct {
	DB, Listen, Node      string
	AdminToken, SecretKey string
	// CertFile and KeyFile, if given, make it serve HTTPS.
	CertFile, KeyFile string
	MaxBody           int
	PrivateMetrics    bool
	Tracer            *tracing.Tracer
	// Config, if not nil, is applied before anything runs.
	Config *catalog.File
	// ShowToken is given the administrator's token on the start that makes it.
	ShowToken func(token string)
	// ShowLink is given a link that makes the first account, on each start without one.
	ShowLink func(link string)
	Login    api.LoginOptions
}

// Run serves until ctx ends, then drains. If the other nodes give this one up
// for dead, it drops all that it holds and joins them again as a new run.
func Run(ctx context.Context, options Options) error {
	current, err := open(ctx, options)
	if err != nil {
		return err
	}
	door, err := listen(options)
	if err != nil {
		return errors.Join(err, current.store.Close())
	}
	defer door.Close()
	if err = current.start(ctx); err == nil {
		err = current.offerFirstLink(ctx, door.url())
	}
	if err != nil {
		return errors.Join(err, current.stop())
	}

	var handler atomic.Pointer[http.Handler]
	handler.Store(&current.handler)
	ctx, stopServing := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stopServing()
		served <- door.serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
	}()
	for options.Config = nil; current != nil; {
		select {
		case <-ctx.Done():
			current.stopConsuming() // while requests finish
			return errors.Join(<-served, current.stop())
		case <-current.over:
		}
		slog.Warn("the other nodes took this one for dead; joining them again")
		handler.Store(new(http.Handler(api.Unavailable)))
		current.abort()
		current = rejoin(ctx, options)
		if current != nil {
			handler.Store(&current.handler)
		}
	}
	return <-served
}

// rejoin gives nil only if ctx ends.
func rejoin(ctx context.Context, options Options) *run {
	for failures := 1; ; failures++ {
		next, err := open(ctx, options)
		if err == nil {
			if err = next.start(ctx); err == nil {
				return next
			}
			next.abort()
		}
		if failures == 1 {
			slog.Error("cannot join; trying again", "error", err)
		}
		if !backoff.Store.Wait(ctx, failures) {
			return nil
		}
	}
}
