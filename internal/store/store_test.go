package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/test/servers"
)

var ctx = context.Background()

// postgres is the server that the tests use in place of SQLite, if they are asked to.
var postgres string

func TestMain(m *testing.M) {
	if servers.WantsPostgres() {
		var stop func()
		var err error
		if postgres, stop, err = servers.PostgresURL(ctx); err != nil {
			panic(err)
		}
		defer stop()
	}
	m.Run()
}

func newLocation(t testing.TB) string {
	if postgres == "" {
		return filepath.Join(t.TempDir(), "a b?#%.db")
	}
	database, drop, err := servers.NewDatabase(ctx, postgres)
	require.NoError(t, err)
	t.Cleanup(drop)
	return database
}

func open(t testing.TB, location string) *Store {
	s, err := Open(ctx, location, "node")
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func arrival(s *Store, key, body string, subscriptions ...string) *exchange.Arrival {
	document := &exchange.Document{ID: s.NewID(), InformationType: "order", Status: exchange.Routed, Message: exchange.Message{MessageID: key, Body: []byte(body)}}
	a := &exchange.Arrival{Document: document}
	if key != "" {
		a.Key = &exchange.Key{Hash: exchange.HashKey(key), Realm: "shop", Body: exchange.DigestOf(document.Body)}
	}
	for _, subscription := range subscriptions {
		a.Work = append(a.Work, exchange.Work{Attempt: exchange.FirstAttempt(s.NewID(), document.ID, subscription, ""), Due: time.Now()})
	}
	return a
}

func accept(s *Store, arrivals []*exchange.Arrival) (verdicts []exchange.Verdict, err error) {
	err = s.Accept(ctx, arrivals)
	for _, a := range arrivals {
		verdicts = append(verdicts, a.Verdict)
	}
	return verdicts, err
}

func count(t require.TestingT, s *Store, f exchange.Filter) int {
	n, err := s.Count(ctx, f)
	require.NoError(t, err)
	return int(n)
}

// unreliable fails the next commit, before or after it lands: faults that a real database does not produce on demand.
type unreliable struct {
	dialect
	lands bool
}

var errFault = errors.New("fault")

func (u unreliable) write(ctx context.Context, do func(writer) error) error {
	_ = u.dialect.write(ctx, func(w writer) error {
		if err := do(w); err != nil || u.lands {
			return err
		}
		return errFault
	})
	return errFault
}

// The store must judge like a plain map of keys, whatever happens between batches.
func TestDeduplicationFollowsItsModel(t *testing.T) {
	location := newLocation(t)
	s := open(t, location)
	round := 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		model := map[string]*exchange.Document{}
		var horizon int64
		documents := count(rt, s, exchange.Filter{Kind: exchange.KindDocument})
		rt.Repeat(map[string]func(*rapid.T){
			"accept": func(rt *rapid.T) {
				var arrivals []*exchange.Arrival
				var want []exchange.Fate
				for range rapid.IntRange(1, 4).Draw(rt, "size") {
					key := fmt.Sprint(round, "-", rapid.IntRange(0, 5).Draw(rt, "key"))
					a := arrival(s, key, rapid.SampledFrom([]string{"", "a"}).Draw(rt, "body"), "out")
					a.Key.Horizon = horizon
					fate := exchange.WasParked
					if holder := model[key]; holder == nil || holder.ID.Number < horizon {
						fate, model[key] = exchange.Stored, a.Document
						documents++
					} else if string(holder.Body) == string(a.Document.Body) {
						fate = exchange.Duplicate
					}
					arrivals, want = append(arrivals, a), append(want, fate)
				}
				if fault := rapid.IntRange(0, 4).Draw(rt, "fault"); fault > 2 {
					faulty := *s
					faulty.db = unreliable{s.db, fault == 4}
					err := faulty.Accept(ctx, arrivals)
					require.ErrorIs(rt, err, errFault)
					for _, a := range arrivals {
						a.MayHaveLanded = true
					}
				}
				verdicts, err := accept(s, arrivals)
				require.NoError(rt, err)
				for i, verdict := range verdicts {
					require.Equal(rt, want[i], verdict.Fate)
				}
			},
			"expire": func(*rapid.T) { horizon = s.NewID().Number },
			"purge": func(rt *rapid.T) {
				_, err := s.PurgeKeys(ctx, func(string) int64 { return horizon })
				require.NoError(rt, err)
			},
			"restart": func(rt *rapid.T) {
				if rapid.IntRange(0, 9).Draw(rt, "really") == 9 {
					require.NoError(rt, s.Close())
					s = open(t, location)
				}
			},
		})
		require.Equal(rt, documents, count(rt, s, exchange.Filter{Kind: exchange.KindDocument}))
		require.Equal(rt, documents, count(rt, s, exchange.Filter{Status: exchange.Pending}))
	})
}

func TestPurgeDeletesOnlyExpiredKeysOfEachRealm(t *testing.T) {
	s := open(t, newLocation(t))
	const each = 3 * purgeBatch / 2
	both := func() (arrivals []*exchange.Arrival) {
		for i := range 2 * each {
			a := arrival(s, fmt.Sprint(i), "")
			a.Key.Realm = []string{"short", "long"}[i%2]
			arrivals = append(arrivals, a)
		}
		return arrivals
	}
	err := s.Accept(ctx, both())
	require.NoError(t, err)
	horizons := map[string]int64{"short": s.NewID().Number}
	deleted, err := s.PurgeKeys(ctx, func(realm string) int64 { return horizons[realm] })
	require.NoError(t, err)
	require.EqualValues(t, each, deleted)

	verdicts, err := accept(s, both())
	require.NoError(t, err)
	for i, verdict := range verdicts {
		require.Equal(t, []exchange.Fate{exchange.Stored, exchange.Duplicate}[i%2], verdict.Fate)
	}
}

func TestOnlyTheOwnerFinishesWork(t *testing.T) {
	location := newLocation(t)
	s := open(t, location)
	err := s.Accept(ctx, []*exchange.Arrival{arrival(s, "", "1234", "a", "b"), arrival(s, "", "5678", "a"), arrival(s, "", "9", "a")})
	require.NoError(t, err)
	claims, next, err := s.ClaimDue(ctx, exchange.Want{Subscription: "a", Count: 10, Bytes: 5})
	require.NoError(t, err)
	require.Len(t, claims, 2, "the second document fills the bytes")
	require.Equal(t, "5678", string(claims[1].Document.Body))
	require.False(t, next.IsZero())

	require.NoError(t, s.ReleaseUnless(ctx, func(id exchange.ID) bool { return id == claims[0].Attempt.ID }))
	var outcomes []*exchange.Outcome
	for _, claim := range claims {
		outcomes = append(outcomes, &exchange.Outcome{Delivery: exchange.Delivery{Attempt: claim.Attempt, Status: exchange.Succeeded, Finished: time.Now()}})
	}
	for range 2 { // as after a lost reply
		require.NoError(t, s.FinishOwned(ctx, outcomes, nil))
		require.Equal(t, 1, count(t, s, exchange.Filter{Status: exchange.Succeeded}))
	}

	_, _, err = s.ClaimDue(ctx, exchange.Want{Subscription: "a", Count: 10, Bytes: 100})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	waiting, err := open(t, location).Waiting(ctx)
	require.NoError(t, err)
	require.Len(t, waiting, 2, "what the last run owned is free again")
}

func TestStaleConfigurationIsNotSaved(t *testing.T) {
	s := open(t, newLocation(t))
	put := []catalog.StoredResource{{Section: "informationTypes", Name: "order", Definition: []byte(`{}`)}}
	require.NoError(t, s.SaveResources(ctx, 0, put, nil))
	require.ErrorIs(t, s.SaveResources(ctx, 0, nil, put), catalog.ErrStale)
	stored, revision, err := s.LoadResources(ctx)
	require.NoError(t, err)
	require.Equal(t, put, stored)
	require.EqualValues(t, 1, revision)
}

func TestStoreOfANewerVersionIsRefused(t *testing.T) {
	location := newLocation(t)
	s := open(t, location)
	_, err := s.execute(ctx, `INSERT INTO schema_versions VALUES (999)`)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	_, err = Open(ctx, location, "node")
	require.ErrorContains(t, err, "newer Bitween")
}

func TestRemovedRunIsFencedOff(t *testing.T) {
	if postgres == "" {
		t.Skip("SQLite has one run at a time")
	}
	location := newLocation(t)
	old, successor := open(t, location), open(t, location)
	term, err := old.TakeFreeLease(ctx, "shop")
	require.NoError(t, err)
	consumed := func(s *Store, term int64) *exchange.Arrival {
		a := arrival(s, "", "", "out")
		a.Document.DataSource, a.Term, a.Work[0].Held = "shop", term, true
		return a
	}
	held := consumed(old, term)
	verdicts, err := accept(old, []*exchange.Arrival{held, consumed(old, term+1)})
	require.NoError(t, err)
	require.Equal(t, []exchange.Verdict{{Fate: exchange.Stored}, {Fate: exchange.Fenced}}, verdicts)
	require.NoError(t, successor.RemoveIfSilent(ctx, old.run, time.Hour))
	taken, err := successor.TakeFreeLease(ctx, "shop")
	require.NoError(t, err)
	require.Zero(t, taken, "the holder is alive")

	// It freezes within a transaction, with its locks.
	frozen, thaw, committed := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		committed <- old.db.write(ctx, func(w writer) error {
			_, err := old.fence(w)
			close(frozen)
			<-thaw
			return err
		})
	}()
	<-frozen
	require.NoError(t, successor.RemoveIfSilent(ctx, old.run, 0))
	close(thaw)
	require.Error(t, <-committed)
	taken, err = successor.TakeFreeLease(ctx, "shop")
	require.NoError(t, err)
	require.Equal(t, term+1, taken)
	claims, _, err := successor.ClaimDue(ctx, exchange.Want{Subscription: "out", Count: 10, Bytes: 100})
	require.NoError(t, err)
	require.Len(t, claims, 1)

	err = old.Accept(ctx, []*exchange.Arrival{consumed(old, term)})
	require.ErrorIs(t, err, exchange.ErrRunOver)
	require.ErrorIs(t, old.Heartbeat(ctx), exchange.ErrRunOver)
	require.NoError(t, old.FinishOwned(ctx, []*exchange.Outcome{{Delivery: exchange.Delivery{Attempt: held.Work[0].Attempt, Status: exchange.Failed}}}, nil))
	require.Zero(t, count(t, successor, exchange.Filter{Status: exchange.Failed}))
}
