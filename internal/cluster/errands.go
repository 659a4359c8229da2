package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// Errand is a request from one node to another, carried by the store.
type Errand struct {
	ID      int64
	Request []byte
}

type errandStore interface {
	// SendErrand fails with ErrNoSuchNode unless the node is running.
	SendErrand(ctx context.Context, node string, request []byte) (int64, error)
	// TakeErrands returns each errand for this run once.
	TakeErrands(ctx context.Context) ([]Errand, error)
	AnswerErrand(ctx context.Context, id int64, reply []byte) error
	// CollectErrand removes an errand that has its reply, or else gives nil. It
	// fails with ErrNoSuchNode if the run that it was for has ended.
	CollectErrand(ctx context.Context, id int64) ([]byte, error)
}

// ErrNoSuchNode is for a node that is not running.
var ErrNoSuchNode = errors.New("is not running")

const (
	errandTime = time.Minute
	// A request may hold settings that are not saved, with their secrets.
	errandLabel = "errand"
)

// Ask has another node Answer a request.
func (m *Member) Ask(ctx context.Context, node string, request []byte) (reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, errandTime)
	defer cancel()
	id, err := m.Store.SendErrand(ctx, node, m.Box.Seal(errandLabel, request))
	for err == nil && reply == nil {
		time.Sleep(beat / 5)
		reply, err = m.Store.CollectErrand(ctx, id)
	}
	if err != nil {
		return nil, fmt.Errorf("node %q: %w", node, err)
	}
	return reply, nil
}

func (m *Member) runErrands(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, errandTime)
	defer cancel()
	errands, _ := m.Store.TakeErrands(ctx) // the next heartbeat sees them again
	var all sync.WaitGroup
	defer all.Wait()
	for _, errand := range errands {
		all.Go(func() {
			request, err := m.Box.Open(errandLabel, errand.Request)
			if err == nil {
				err = m.Store.AnswerErrand(ctx, errand.ID, m.Answer(ctx, request))
			}
			if err != nil {
				slog.Warn("cannot answer another node", "error", err)
			}
		})
	}
}
