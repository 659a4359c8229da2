package hub

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"bitween/internal/alerts"
	"bitween/internal/api"
	"bitween/internal/auth"
	"bitween/internal/catalog"
	"bitween/internal/chores"
	"bitween/internal/cluster"
	"bitween/internal/intake"
	"bitween/internal/pipeline"
	"bitween/internal/secret"
	"bitween/internal/store"
	"bitween/internal/supervisor"
	"bitween/internal/traffic"
)

// run is all that lives as long as this process's place in the cluster.
type run struct {
	options Options
	store   *store.Store
	box     *secret.Box
	catalog *catalog.Catalog

	outlets    *supervisor.Outlets
	pipeline   *pipeline.Pipeline
	intake     *intake.Intake
	supervisor *supervisor.Supervisor
	member     *cluster.Member
	handler    http.Handler

	// over is closed if the other nodes give this run up.
	over       chan struct{}
	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// open readies the store and the configuration, and starts nothing.
func open(ctx context.Context, options Options) (*run, error) {
	keys, err := store.KeysOf(options.DB, options.SecretKey)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, options.DB, options.Node)
	if err != nil {
		return nil, err
	}
	r := &run{options: options, store: db, over: make(chan struct{})}
	if err := r.loadCatalog(ctx, keys); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return r, nil
}

func (r *run) loadCatalog(ctx context.Context, keys *secret.Keys) (err error) {
	if r.box, err = r.store.Unlock(ctx, keys); err != nil {
		return err
	}
	if r.catalog, err = catalog.Load(ctx, r.store, r.box, Adapters); err != nil {
		return err
	}
	if r.options.Config == nil {
		return nil
	}
	// A restart must not undo an operator's pause.
	changes, err := r.catalog.Apply(auth.As(ctx, auth.ConfigFile), catalog.Edit{Tree: r.options.Config.Tree, File: r.options.Config.Name(), KeepPauses: true})
	if len(changes) > 0 {
		slog.Info("applied the configuration file", "changes", len(changes))
	}
	return r.options.Config.Explain(err)
}

// start must be followed by stop or abort, even if it fails.
func (r *run) start(ctx context.Context) error {
	var working context.Context
	working, r.stopChores = context.WithCancel(context.Background())
	node, standing := r.options.Node, cluster.NewStanding(r.store.Shared())
	r.outlets = supervisor.NewOutlets(r.catalog, node)
	history := &traffic.History{Store: r.store, Counter: new(traffic.Counter)}
	r.pipeline = pipeline.Start(r.store, r.catalog, r.outlets, standing, history.Counter, r.options.Tracer)
	r.intake = intake.Start(r.store, r.catalog, r.pipeline, history.Counter, r.options.Tracer, r.options.MaxBody)
	r.supervisor = supervisor.Start(working, r.catalog, r.intake, r.outlets, node)
	server := &api.Server{Node: node, Store: r.store, Catalog: r.catalog, Intake: r.intake, Pipeline: r.pipeline, Outlets: r.outlets, Traffic: history, PrivateMetrics: r.options.PrivateMetrics}
	r.member = &cluster.Member{
		Store: r.store, Standing: standing, Box: r.box, Catalog: r.catalog, Supervisor: r.supervisor, Pipeline: r.pipeline,
		Answer: server.Answer, Over: func() { close(r.over) },
	}

	admin, generated, err := auth.NewAdmin(ctx, r.store, r.options.AdminToken)
	if err != nil {
		return err
	}
	if generated != "" {
		r.options.ShowToken(generated)
	}
	server.Admin = admin
	server.Member = r.member
	server.Login = r.options.Login
	if err := r.member.Start(ctx); err != nil {
		return err
	}
	alerter := &alerts.Alerter{Store: r.store, Catalog: r.catalog, Intake: r.intake, Member: r.member}
	background := &chores.Chores{Store: r.store, Catalog: r.catalog, Intake: r.intake, Pipeline: r.pipeline, Alert: alerter.Raise, OurTurn: r.member.IsEldest}
	r.chores.Go(func() { background.Run(working) })
	r.chores.Go(func() { history.Record(working, r.member.IsEldest) })
	r.handler = server.Handler()
	return nil
}

// commitsTime is a little more than readers and requests have to finish.
const commitsTime = 6 * time.Second

// stopConsuming drains the data sources and frees their leases for other nodes.
func (r *run) stopConsuming() {
	time.AfterFunc(commitsTime, r.intake.Abandon)
	r.stopChores()
	r.supervisor.Wait()
	r.member.Leave()
}

// stop ends what comes in first, and what goes out last.
func (r *run) stop() error {
	r.stopChores()
	r.supervisor.Wait()
	r.chores.Wait()
	r.intake.Stop()
	r.pipeline.Stop()
	r.member.Stop()
	r.outlets.Close()
	return r.store.Close()
}

// abort stops without finishing anything: it is other nodes' work now.
func (r *run) abort() {
	r.pipeline.Abort()
	r.intake.Abandon()
	r.supervisor.HandBackAll()
	_ = r.stop() // closing a store that is out of reach has nothing to tell
}
