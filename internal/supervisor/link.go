package supervisor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/backoff"
	"bitween/internal/catalog"
)

var reconnecting = backoff.Curve{Initial: 200 * time.Millisecond, Max: 5 * time.Second}

// steadyAfter is how long something must have worked for its next failure to count as the first.
const steadyAfter = 5 * time.Second

// link keeps one connection to a data source open, for as long as it takes.
type link struct {
	source *catalog.Source
	cancel context.CancelFunc
	closed chan struct{}

	mu    sync.Mutex
	state linkState
	// changed is closed and replaced at each new state.
	changed chan struct{}
}

type linkState struct {
	// connection is nil while there is none, and err then says why, unless a first try is under way.
	connection adapter.Connection
	err        error
	since      time.Time
	connects   int
	lastError  *Incident
}

func startLink(source *catalog.Source, options adapter.ConnectOptions) *link {
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{source: source, cancel: cancel, closed: make(chan struct{}), changed: make(chan struct{}), state: linkState{since: time.Now()}}
	go l.keep(ctx, options)
	return l
}

func (l *link) keep(ctx context.Context, options adapter.ConnectOptions) {
	defer close(l.closed)
	log := slog.With("dataSource", l.source.Name, "connection", options.Name)
	for failures := 1; ; failures++ {
		connection, err := l.source.Connector.Connect(ctx, options)
		if err == nil {
			log.Info("connected")
			l.set(connection, nil)
			select {
			case <-connection.Alive().Done():
			case <-ctx.Done():
			}
			err = context.Cause(connection.Alive())
			if time.Since(l.current().since) > steadyAfter {
				failures = 1
			}
			connection.Close()
		}
		if ctx.Err() != nil {
			l.set(nil, ctx.Err())
			return
		}
		if l.current().err == nil {
			log.Warn("not connected; trying again", "error", err)
		}
		l.set(nil, err)
		reconnecting.Wait(ctx, failures)
	}
}

func (l *link) set(connection adapter.Connection, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if connection != nil || l.state.err == nil {
		l.state.since = time.Now()
	}
	l.state.connection, l.state.err = connection, err
	if err != nil {
		l.state.lastError = newIncident(err)
	} else {
		l.state.connects++
	}
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *link) current() linkState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// await returns a live connection. If patient, it waits through failures to connect.
func (l *link) await(ctx context.Context, patient bool) (adapter.Connection, error) {
	for {
		l.mu.Lock()
		state, changed := l.state, l.changed
		l.mu.Unlock()
		if state.connection != nil && state.connection.Alive().Err() == nil {
			return state.connection, nil
		}
		if state.err != nil && !patient {
			return nil, state.err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *link) close() {
	l.cancel()
	<-l.closed
}
