package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/cluster"
	"bitween/internal/exchange"
	"bitween/internal/intake"
	"bitween/internal/pipeline"
	"bitween/internal/secret"
	"bitween/internal/store"
	"bitween/internal/traffic"
	"bitween/test/rig"
)

// lossyStore loses the reply to a commit that has landed, whenever loses says so.
type lossyStore struct {
	*store.Store
	loses func(claimed int) bool
}

func (s lossyStore) reply(claimed int, err error) error {
	if err == nil && s.loses(claimed) {
		return errors.New("the reply was lost")
	}
	return err
}

func (s lossyStore) Accept(ctx context.Context, arrivals []*exchange.Arrival) error {
	return s.reply(0, s.Store.Accept(ctx, arrivals))
}

func (s lossyStore) FinishOwned(ctx context.Context, outcomes []*exchange.Outcome, takes func(exchange.ID) bool) error {
	return s.reply(0, s.Store.FinishOwned(ctx, outcomes, takes))
}

func (s lossyStore) ClaimDue(ctx context.Context, want exchange.Want) ([]exchange.Claim, time.Time, error) {
	claims, next, err := s.Store.ClaimDue(ctx, want)
	return claims, next, s.reply(len(claims), err)
}

// receiver keeps what it is sent by key. It never answers for the key "slow", which keeps the lane busy.
type receiver struct {
	mu       sync.Mutex
	arrivals map[string][]string
	done     <-chan struct{}
}

func (r *receiver) Send(_ context.Context, _ adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	var order struct{ Key, Text string }
	_ = json.Unmarshal(messages[0].Body, &order)
	if order.Key == "slow" {
		<-r.done
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arrivals[order.Key] = append(r.arrivals[order.Key], order.Text)
	return make([]adapter.Result, 1)
}

func (r *receiver) got(key string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return fmt.Sprint(r.arrivals[key])
}

type scene struct {
	*testing.T
	*receiver
	store    *store.Store
	catalog  *catalog.Catalog
	pipeline *pipeline.Pipeline
	intake   *intake.Intake
}

func newScene(t *testing.T, loses func(claimed int) bool) *scene {
	t.Parallel()
	s := &scene{T: t, receiver: &receiver{arrivals: map[string][]string{}, done: t.Context().Done()}}
	box, err := secret.NewBox(secret.NewKey())
	require.NoError(t, err)
	s.store, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), "node")
	require.NoError(t, err)
	s.catalog, err = catalog.Load(t.Context(), s.store, box, adapter.Registry{Deliveries: map[string]adapter.Delivery{
		"test": {NewSettings: func() adapter.Destination { return s.receiver }, Batch: 1, Parallel: 4},
	}})
	require.NoError(t, err)
	s.configure(`{"informationTypes": [{"name": "order"}], "partners": [{"name": "acme", "properties": {"account": "old"}}],
		"subscriptions": [{"name": "out", "informationType": "order", "filter": "true", "orderBy": ".key", "delivery": {"adapter": "test"},
			"map": "if .text == \"bad\" then error else {key, text: (.text // $partner.properties.account)} end"}]}`)
	lossy, counter := lossyStore{s.store, loses}, new(traffic.Counter)
	s.pipeline = pipeline.Start(lossy, s.catalog, nil, cluster.NewStanding(false), counter, nil)
	s.pipeline.TakePlace(pipeline.Place{Of: 1})
	s.intake = intake.Start(lossy, s.catalog, s.pipeline, counter, nil, 1<<20)
	t.Cleanup(func() {
		s.intake.Stop()
		s.pipeline.Stop()
		require.NoError(t, s.store.Close())
	})
	return s
}

func (s *scene) configure(text string) {
	var edit catalog.Edit
	require.NoError(s, json.Unmarshal([]byte(text), &edit.Tree))
	_, err := s.catalog.Apply(s.Context(), edit)
	require.NoError(s, err)
}

// post gives the id of the delivery.
func (s *scene) post(body string) exchange.ID {
	plan := s.catalog.Plan()
	item := s.intake.FromBus(plan, plan.Types["order"], exchange.Message{Body: []byte(body)})
	item.Work[0].Partner = "acme"
	for err := s.intake.Commit(s.Context(), item); err != nil && s.Context().Err() == nil; {
		err = s.intake.Commit(s.Context(), item)
	}
	return item.Work[0].ID
}

// blockKey leaves a follower in memory behind a head that has failed for good, and returns what dismisses the head.
func (s *scene) blockKey() (dismiss func()) {
	s.post(`{"key":"slow"}`)
	head := s.post(`{"key":"a","text":"bad"}`)
	s.post(`{"key":"a"}`)
	rig.Await(s, "the failure", 1, func() int64 {
		failed, _ := s.store.Count(s.Context(), exchange.Filter{Status: exchange.Failed})
		return failed
	})
	return func() {
		require.NoError(s, s.store.Dismiss(s.Context(), head))
		s.pipeline.RequestSweep()
	}
}

func TestFollowerWhoseClaimSeemedToFailIsSent(t *testing.T) {
	var lost atomic.Bool
	s := newScene(t, func(claimed int) bool { return claimed > 0 && !lost.Swap(true) })
	s.blockKey()()
	rig.Await(t, "the follower", "[old]", func() string { return s.got("a") })
	require.True(t, lost.Load())
}

func TestFollowerSeesWhatWasMendedWhileItWaited(t *testing.T) {
	s := newScene(t, func(int) bool { return false })
	dismiss := s.blockKey()
	s.configure(`{"partners": [{"name": "acme", "properties": {"account": "new"}}]}`)
	dismiss()
	rig.Await(t, "the follower", "[new]", func() string { return s.got("a") })
}

func TestEachKeyArrivesOnceAndInOrderThroughLostRepliesAndPauses(t *testing.T) {
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(1, 2))
	s := newScene(t, func(int) bool {
		mu.Lock()
		defer mu.Unlock()
		return dice.IntN(40) == 0
	})
	s.post(`{"key":"slow"}`)
	counts := append(slices.Repeat([]int{20}, 8), 100)
	var posting sync.WaitGroup
	want := make([][]int, len(counts))
	for key, count := range counts {
		posting.Go(func() {
			for n := range count {
				s.post(fmt.Sprintf(`{"key":"%d","text":"%d"}`, key, n))
				if want[key] = append(want[key], n); n%30 == 29 {
					s.pipeline.TakePlace(pipeline.Place{})
					s.pipeline.TakePlace(pipeline.Place{Of: 1})
				}
			}
		})
	}
	posting.Wait()
	for key := range counts {
		rig.Await(t, "a key's orders", fmt.Sprint(want[key]), func() string { return s.got(fmt.Sprint(key)) })
	}
}
