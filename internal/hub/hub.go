// Package hub puts the parts together, and starts and stops them in order.
package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"bitween/internal/api"
	"bitween/internal/backoff"
	"bitween/internal/catalog"
)

// Options are what `bitween serve` is given.
type Options struct {
	DB, Listen, Node      string
	AdminToken, SecretKey string
	MaxBody               int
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
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return errors.Join(fmt.Errorf("%w; choose another address with --listen", err), current.store.Close())
	}
	defer listener.Close()
	if err = current.start(ctx); err == nil {
		err = current.offerFirstLink(ctx, listener.Addr().(*net.TCPAddr))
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
		served <- serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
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
		if current = rejoin(ctx, options); current != nil {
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

// requestsTime is how long requests under way may take once stopping has begun.
const requestsTime = 5 * time.Second

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	slog.Info("listening", "url", "http://"+listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping")
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestsTime)
	defer cancel()
	_ = server.Shutdown(patience) // requests that outlast it are cut off next
	return server.Close()
}
