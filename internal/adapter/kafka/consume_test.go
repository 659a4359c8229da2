package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"pgregory.net/rapid"

	"bitween/internal/adapter"
	"bitween/internal/spec"
	"bitween/test/rig"
)

// scene is a cluster of its own, with one topic.
type scene struct {
	*testing.T
	cluster  *rig.Kafka
	topic    string
	settings map[string]any
}

func newScene(t *testing.T, partitions int32, options ...kfake.Opt) *scene {
	t.Parallel()
	cluster := rig.StartKafka(t, options...)
	return &scene{t, cluster, cluster.Topic("orders", partitions), map[string]any{"brokers": cluster.Address, "group": "g"}}
}

func (s *scene) connect(node string) *connection {
	source := new(Settings)
	require.Empty(s, spec.Decode(s.settings, source))
	source.Identify(adapter.Identity{DataSource: "shop", OnEveryNode: true})
	connected, err := source.Connect(s.Context(), adapter.ConnectOptions{Node: node, Budget: adapter.NewBudget(1000, 1<<20)})
	require.NoError(s, err)
	s.Cleanup(connected.Close)
	return connected.(*connection)
}

func (s *scene) produce(values ...string) {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = kgo.KeyStringRecord(value, value)
	}
	s.cluster.Produce(s.topic, records...)
}

func (s *scene) commit(offset int64, metadata string) {
	client := s.cluster.Client()
	defer client.Close()
	require.NoError(s, kadm.NewClient(client).CommitAllOffsets(s.Context(), "g", kadm.Offsets{s.topic: {0: {Topic: s.topic, At: offset, Metadata: metadata}}}))
}

// committed sums the group's offsets, and is -1 while it has none.
func (s *scene) committed() (sum int64) {
	group := s.cluster.GroupInfo("g")
	if group == nil || len(group.Commits[s.topic]) == 0 {
		return -1
	}
	for commit := range maps.Values(group.Commits[s.topic]) {
		sum += commit.Offset
	}
	return sum
}

type reading struct {
	adapter.Consumer
	*scene
	arrived chan adapter.Incoming
	ended   chan error
	stop    func()
}

func (s *scene) read(c *connection) *reading {
	consumer, err := c.Consume(s.Context(), adapter.Endpoint{Name: s.topic, Settings: c.settings})
	require.NoError(s, err)
	ctx, cancel := context.WithCancel(s.Context())
	r := &reading{Consumer: consumer, scene: s, arrived: make(chan adapter.Incoming, 100), ended: make(chan error, 1)}
	go func() {
		defer close(r.ended)
		r.ended <- consumer.Receive(ctx, func(messages ...adapter.Incoming) {
			for _, message := range messages {
				r.arrived <- message
			}
		})
	}()
	r.stop = func() {
		cancel()
		<-r.ended
		consumer.Close()
	}
	s.Cleanup(r.stop)
	return r
}

func (r *reading) take(count int) (messages []adapter.Incoming) {
	for len(messages) < count {
		select {
		case message := <-r.arrived:
			messages = append(messages, message)
		case <-time.After(20 * time.Second):
			r.Fatalf("%d of %d messages arrived", len(messages), count)
		}
	}
	return messages
}

func (r *reading) expect(bodies ...string) []adapter.Incoming {
	messages := r.take(len(bodies))
	for i, message := range messages {
		require.Equal(r, bodies[i], string(message.Body))
	}
	return messages
}

func (r *reading) ack(messages []adapter.Incoming) {
	for _, message := range messages {
		require.NoError(r, r.Ack(r.Context(), []adapter.Receipt{message.Receipt}))
	}
}

func TestLateAckDoesNotRewindAPartitionThatMoved(t *testing.T) {
	s := newScene(t, 2)
	keys := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	s.produce(keys...)
	first := s.read(s.connect("first"))
	held := first.take(len(keys)) // as if its store were down

	second := s.read(s.connect("second"))
	again := second.take(1)
	moved := again[0].BrokerHeaders[partitionHeader].(int32)
	share := int(s.cluster.PartitionInfo(s.topic, moved).HighWatermark)
	require.Zero(t, s.committed(), "nothing is stored yet")
	s.produce(keys...)
	second.ack(append(again, second.take(2*share-1)...))
	rig.Await(t, "the offsets", int64(2*share), s.committed)

	first.ack(held)
	first.stop()
	require.EqualValues(t, 2*share+len(keys)-share, s.committed())
	second.take(len(keys) - share) // what the first left is handed over without a session timeout
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	s := newScene(t, 1)
	client := s.cluster.Client(kgo.TransactionalID("tx"), kgo.DefaultProduceTopic(s.topic))
	defer client.Close()
	for _, value := range []string{"aborted", "kept", "aborted"} {
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		require.NoError(t, client.EndTransaction(t.Context(), value == "kept"))
	}
	c := s.connect("")
	r := s.read(c)
	r.ack(r.expect("kept"))
	rig.Await(t, "the offset, past the markers", 6, s.committed)
	lag, err := c.Depth(t.Context(), s.topic)
	require.NoError(t, err)
	require.Equal(t, []int{0, 0}, []int{int(lag), len(r.arrived)})
}

func TestOffsetsThatNoLongerFitSkipNothing(t *testing.T) {
	for name, trial := range map[string]struct {
		offset, deleted  int64
		metadata, advice string
	}{
		"past the end":           {offset: 100, advice: "offset 100 does not belong"},
		"of an earlier topic":    {offset: 3, metadata: stampPrefix + "other", advice: "offset 3 does not belong"},
		"overtaken by retention": {offset: 1, deleted: 3, advice: "deleted offsets 1 to 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s, values := newScene(t, 1), []string{"0", "1", "2", "3", "4"}
			s.settings["startAt"] = "latest"
			s.produce(values...)
			s.commit(trial.offset, trial.metadata)
			require.NoError(t, s.cluster.DeleteRecords(s.topic, 0, trial.deleted))
			r := s.read(s.connect(""))
			got := r.expect(values[trial.deleted:]...)
			require.Contains(t, got[0].Advice, trial.advice)
			r.ack(got)
			rig.Await(t, "the offset", 5, s.committed)
		})
	}
}

func TestRebalanceDoesNotHideAnOffsetPastTheEnd(t *testing.T) {
	s := newScene(t, 1)
	s.produce("a")
	k := &consumer{connection: s.connect(""), topic: s.topic, ledger: newLedger(), life: t.Context(), fetched: map[int32]commit{0: {offset: 100}}}
	session, rebalance := context.WithCancel(t.Context())
	rebalance()
	offsets, err := k.claim(session, map[string]map[int32]kgo.Offset{s.topic: {0: kgo.NewOffset().At(100)}})
	require.NoError(t, err)
	require.Zero(t, offsets[s.topic][0].EpochOffset().Offset)
}

func TestLatestSkipsOnlyOnce(t *testing.T) {
	s := newScene(t, 1)
	s.settings["startAt"] = "latest"
	s.produce("old")
	r := s.read(s.connect(""))
	rig.Await(t, "the offset", 1, s.committed)
	r.stop()
	s.produce("while stopped")
	s.read(s.connect("")).expect("while stopped")
}

func TestBrokerWithoutTopicIDs(t *testing.T) {
	s := newScene(t, 1, kfake.MaxVersions(kversion.V2_7_0()))
	s.produce("a", "b")
	r := s.read(s.connect(""))
	got := r.expect("a", "b")
	require.Equal(t, fmt.Sprintf("%s:0:1:%d", s.topic, got[1].BrokerHeaders[timestampHeader]), got[1].MessageID)
	r.ack(got[:1])
	r.stop()
	s.read(s.connect("")).expect("b")
}

func TestCommitsThatKeepFailingBreakTheConsumer(t *testing.T) {
	s := newScene(t, 1)
	s.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	require.ErrorContains(t, <-s.read(s.connect("")).ended, `could not be committed, and will come again: this user may not use the group "g"`)
}

func TestLedgerCommitsAllThatIsStoredAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := newLedger()
		var inFlight []adapter.Receipt
		var owned bool
		// stale counts the receipts in flight that are from earlier claims.
		var stale int
		var read, stored, committed int64
		t.Repeat(map[string]func(*rapid.T){
			"rebalance": func(t *rapid.T) {
				l.drop([]int32{0})
				if stale, owned = len(inFlight), rapid.Bool().Draw(t, "ours"); owned {
					committed += rapid.Int64Range(0, 5).Draw(t, "by another")
					read, stored = committed, committed
					l.open(0, committed, true)
				}
			},
			"read": func(t *rapid.T) {
				if !owned {
					t.Skip()
				}
				offset := read + rapid.Int64Range(0, 2).Draw(t, "gap")
				receipts, expected := l.enter(0, []*kgo.Record{{Offset: offset}})
				require.Equal(t, read, expected)
				inFlight, read = append(inFlight, &receipts[0]), offset+1
			},
			"store": func(t *rapid.T) {
				if len(inFlight) == 0 {
					t.Skip()
				}
				if l.settle(inFlight[:1]); stale == 0 {
					stored = inFlight[0].(*receipt).next.Offset
				}
				inFlight, stale = inFlight[1:], max(stale-1, 0)
			},
			"commit": func(t *rapid.T) {
				offsets, done := l.due()
				if done(); !owned || stored == committed {
					require.Empty(t, offsets)
					return
				}
				require.Equal(t, stored, offsets[0].Offset)
				committed = stored
			},
		})
	})
}

func TestCrashInTheMiddleOfARebalanceLeavesNoPartitionUnread(t *testing.T) {
	s := newScene(t, 2)
	shares := func() string {
		var counts []int
		if group := s.cluster.GroupInfo("g"); group != nil && group.State == "Stable" {
			for _, member := range group.Members {
				counts = append(counts, member.NumAssigned())
			}
		}
		slices.Sort(counts)
		return fmt.Sprint(counts)
	}
	// Kafka does not rebalance for a static member that comes back. kfake does, unless it joins just as it did last.
	var last []kmsg.JoinGroupRequestProtocol
	s.cluster.ControlKey(int16(kmsg.JoinGroup), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if join := request.(*kmsg.JoinGroupRequest); join.InstanceID != nil {
			if join.MemberID == "" && last != nil {
				join.Protocols = last
			}
			last = join.Protocols
		}
		return nil, nil, false
	})
	c := s.connect("first")
	life, crash := context.WithCancel(t.Context())
	defer crash()
	// It never reports that it has given up a partition.
	doomed := s.cluster.Client(kgo.WithContext(life), kgo.ConsumeTopics(s.topic), kgo.ConsumerGroup("g"), kgo.HeartbeatInterval(100*time.Millisecond),
		kgo.InstanceID((&consumer{connection: c, topic: s.topic}).instanceID()),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			if len(revoked) > 0 {
				<-life.Done()
			}
		}))
	t.Cleanup(doomed.Close)
	rig.Await(t, "both partitions", "[2]", shares)
	t.Cleanup(s.cluster.Client(kgo.ConsumeTopics(s.topic), kgo.ConsumerGroup("g"), kgo.HeartbeatInterval(100*time.Millisecond)).Close)
	rig.Await(t, "a partition between owners", "[0 1]", shares)
	crash()

	s.read(c)
	rig.Await(t, "a partition for each", "[1 1]", shares)
}
