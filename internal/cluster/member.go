// Package cluster makes a process one node among others. Nodes never speak to
// each other: the store has the say on who is alive and who holds which lease,
// by its own clock. A run that falls silent is removed by any other, and from
// then on the store refuses its commits. On SQLite the cluster is this node alone.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/pipeline"
	"bitween/internal/secret"
	"bitween/internal/supervisor"
)

// Store is what a Member needs of the store.
type Store interface {
	Run() int64
	// Join tells the others that this run is ready for leases.
	Join(ctx context.Context) error
	// Heartbeat fails with exchange.ErrRunOver once another run has removed this one.
	Heartbeat(ctx context.Context) error
	View(ctx context.Context) (View, error)
	// RemoveIfSilent frees a run's leases and work.
	RemoveIfSilent(ctx context.Context, run int64, silence time.Duration) error
	// TakeFreeLease returns the term, or 0 if another run has the lease.
	TakeFreeLease(ctx context.Context, dataSource string) (int64, error)
	DropLease(ctx context.Context, dataSource string) error
	// Leave drops every lease, and tells the others to give this run no more.
	Leave(ctx context.Context) error
	SaveReport(ctx context.Context, report []byte) error
	OthersReports(ctx context.Context) ([][]byte, error)
	errandStore
}

// Member is this run's part in the cluster.
type Member struct {
	Store      Store
	Standing   *Standing
	Box        *secret.Box
	Catalog    *catalog.Catalog
	Supervisor *supervisor.Supervisor
	Pipeline   *pipeline.Pipeline
	// Answer carries out a request that another node has sent with Ask.
	Answer func(ctx context.Context, request []byte) []byte
	// Over is called if the others have given this run up for dead.
	Over func()

	eldest  atomic.Bool
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu guards what follows, and keeps one View from being acted on after a newer one.
	mu         sync.Mutex
	leaving    bool
	lastReport []byte
}

// Start returns once this run has taken its first leases.
func (m *Member) Start(ctx context.Context) error {
	reconfigured := m.Catalog.Watch()
	if err := m.Store.Join(ctx); err != nil {
		return err
	}
	if err := m.step(ctx, false); err != nil {
		return err
	}
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	steady := make(chan bool, 1)
	m.running.Go(func() { m.keepBeating(ctx, steady) })
	// Apart from the heartbeat, which nothing slow may hold up.
	m.running.Go(func() {
		for failing := false; ; {
			mayJudge := false
			select {
			case mayJudge = <-steady:
			case <-reconfigured:
			case <-ctx.Done():
				return
			}
			err := m.step(ctx, mayJudge)
			if err != nil && !failing && ctx.Err() == nil {
				slog.Warn("cannot coordinate through the store; trying again", "error", err)
			}
			failing = err != nil
		}
	})
	return nil
}

// keepBeating signals each heartbeat, and whether they have worked for settleTime.
func (m *Member) keepBeating(ctx context.Context, steady chan<- bool) {
	ticks := time.NewTicker(beat)
	defer ticks.Stop()
	for since := time.Now(); ; {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
		began, wasSure := time.Now(), m.Standing.sure()
		limited, cancel := context.WithTimeout(ctx, deadAfter/3)
		err := m.Store.Heartbeat(limited)
		cancel()
		if errors.Is(err, exchange.ErrRunOver) {
			m.Over()
			return
		}
		if err != nil || !wasSure {
			since = time.Now()
		}
		if err == nil {
			m.Standing.renewed.Store(&began)
			select {
			case steady <- time.Since(since) > settleTime:
			default:
			}
		} else if !m.Standing.sure() {
			m.Supervisor.HandBackAll()
		}
	}
}

// step brings this run in line with the cluster as it is now.
func (m *Member) step(lifetime context.Context, mayJudge bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	ctx, cancel := context.WithTimeout(lifetime, deadAfter)
	defer cancel()
	view, err := m.Store.View(ctx)
	if err != nil {
		return err
	}
	self := slices.IndexFunc(view.Runs, func(r Run) bool { return r.ID == m.Store.Run() })
	if self < 0 {
		return exchange.ErrRunOver
	}
	m.eldest.Store(view.eldest() == m.Store.Run())
	if view.HasErrands {
		m.running.Go(func() { m.runErrands(lifetime) })
	}
	if m.leaving {
		return nil
	}
	enabled := view.Runs[self].Enabled
	m.Pipeline.TakePlace(view.placeOf(m.Store.Run()))
	errs := []error{m.Catalog.Refresh(ctx, view.Revision), m.settleLeases(ctx, &view, enabled)}
	if !view.Shared {
		return errors.Join(errs...)
	}
	for _, run := range view.Runs {
		if mayJudge && run.ID != m.Store.Run() && run.Silence > deadAfter {
			slog.Warn("a node has fallen silent; freeing its leases and work", "node", run.Node)
			errs = append(errs, m.Store.RemoveIfSilent(ctx, run.ID, deadAfter))
		}
	}
	return errors.Join(append(errs, m.Pipeline.LookForWork(ctx), m.publishReport(ctx))...)
}

// settleLeases takes what is assigned here and free, and drops what is not once it has drained.
func (m *Member) settleLeases(ctx context.Context, view *View, enabled bool) error {
	grants := supervisor.Grants{}
	var leased []string
	for name, source := range m.Catalog.Plan().Sources {
		if !source.OnEveryNode() {
			leased = append(leased, name)
		} else if enabled {
			grants[name] = 0
		}
	}
	slices.Sort(leased)
	var errs []error
	for source, run := range view.assign(leased) {
		lease, held := view.Leases[source]
		if run == m.Store.Run() && !held {
			var err error
			lease.Run = run
			lease.Term, err = m.Store.TakeFreeLease(ctx, source)
			errs = append(errs, err)
		}
		if run == m.Store.Run() && lease.Run == run && lease.Term > 0 {
			grants[source] = lease.Term
		}
	}
	if m.Standing.sure() {
		m.Supervisor.Grant(grants)
	}
	for _, source := range slices.Sorted(maps.Keys(view.Leases)) {
		if view.Leases[source].Run == m.Store.Run() && grants[source] == 0 && !m.Supervisor.Draining(source) {
			errs = append(errs, m.Store.DropLease(ctx, source))
		}
	}
	return errors.Join(errs...)
}

// IsEldest picks one run for the chores that need only one.
func (m *Member) IsEldest() bool { return m.eldest.Load() }

// Leave frees this run's leases for the others, once it has stopped consuming.
// Its heartbeat goes on until Stop, so that it keeps the work that it is finishing.
func (m *Member) Leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leaving = true
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = m.Store.Leave(ctx) // if this fails, they lapse
}

// Stop ends the heartbeat.
func (m *Member) Stop() {
	if m.stop != nil {
		m.stop()
	}
	m.running.Wait()
}
