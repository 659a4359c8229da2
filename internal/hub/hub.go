// Package hub puts the parts together, and starts and stops them in order.
package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"bitween/internal/api"
	"bitween/internal/auth"
	"bitween/internal/catalog"
	"bitween/internal/intake"
	"bitween/internal/pipeline"
	"bitween/internal/secret"
	"bitween/internal/store"
	"bitween/internal/supervisor"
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
}

// Run serves until ctx ends, then drains.
func Run(ctx context.Context, options Options) (err error) {
	db, err := store.Open(ctx, options.DB)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	configuration, err := loadCatalog(ctx, db, options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	admin, generated, err := auth.NewAdmin(ctx, db, options.AdminToken)
	if err != nil {
		return err
	}
	if generated != "" {
		options.ShowToken(generated)
	}

	// They stop in the opposite order: what comes in first, what goes out last.
	ctx, stop := context.WithCancel(ctx)
	outlets := supervisor.NewOutlets(configuration, options.Node)
	defer outlets.Close()
	deliveries := pipeline.Start(db, configuration, outlets)
	defer deliveries.Stop()
	in := intake.Start(db, configuration, deliveries, options.MaxBody)
	defer in.Stop()
	sources := supervisor.Start(ctx, configuration, in, outlets, options.Node)
	defer sources.Wait()
	var chores sync.WaitGroup
	chores.Go(func() { in.PurgeKeys(ctx) })
	defer chores.Wait()
	defer stop()

	server := &api.Server{Node: options.Node, Admin: admin, Store: db, Catalog: configuration, Intake: in, Pipeline: deliveries, Supervisor: sources}
	return serve(ctx, listener, server.Handler())
}

func loadCatalog(ctx context.Context, db *store.Store, options Options) (*catalog.Catalog, error) {
	key, keyFile := options.SecretKey, options.DB+".key"
	if key == "" {
		var err error
		if key, err = secret.KeyFromFile(keyFile); err != nil {
			return nil, fmt.Errorf("the secret key: %w", err)
		}
	}
	box, err := secret.NewBox(key)
	if err != nil {
		return nil, err
	}
	configuration, err := catalog.Load(ctx, db, box, Adapters)
	if errors.Is(err, secret.ErrWrongKey) {
		return nil, fmt.Errorf("%w; set BITWEEN_SECRET_KEY to that key, or restore %s", secret.ErrWrongKey, keyFile)
	}
	if err != nil || options.Config == nil {
		return configuration, err
	}
	// A restart must not undo an operator's pause.
	changes, err := configuration.Apply(ctx, catalog.Edit{Tree: options.Config.Tree, KeepPauses: true})
	if len(changes) > 0 {
		slog.Info("applied the configuration file", "changes", len(changes))
	}
	return configuration, options.Config.Explain(err)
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
