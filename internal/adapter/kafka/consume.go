package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/internal/adapter"
	"bitween/internal/batch"
)

const (
	// fetchBytes is what the library may hold from each broker, beyond the budget.
	fetchBytes = 4 << 20
	// handOverBytes is how far one step may overdraw the budget.
	handOverBytes = 512 << 10
	closeTimeout  = 2 * time.Second
)

// consumer is one member of a group, which reads one topic.
type consumer struct {
	*connection
	topic, topicID string
	member         *kgo.Client
	ledger         *ledger
	// life outlasts Receive, since what is stored afterwards must still be committed.
	life    context.Context
	end     context.CancelFunc
	closing sync.Once
	// broken ends with the reason for which Receive cannot go on.
	broken   context.Context
	breakOff context.CancelCauseFunc
	// committing keeps a partition from being given up while its offset is on the way.
	committing sync.Mutex
	// firstOffsets are where startAt puts a new group; fetched is what the group last had.
	firstOffsets map[int32]int64
	fetched      map[int32]commit
	advice       atomic.Pointer[string]
}

// Consume implements adapter.Connection.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	settings, topic := endpoint.Settings.(*Settings), endpoint.Name
	described, err := c.describe(ctx, topic, false)
	if err != nil {
		return nil, c.explain(topic, err)
	}
	k := &consumer{connection: c, topic: topic, topicID: idText(described.TopicID), ledger: newLedger()}
	if k.firstOffsets, err = c.firstOffsetsOf(ctx, topic, settings.StartAt); err != nil {
		return nil, c.explain(topic, err)
	}
	k.life, k.end = context.WithCancel(c.alive)
	k.broken, k.breakOff = context.WithCancelCause(k.life)
	k.member, err = c.newClient(k.life, append(k.groupOptions(settings.SessionTimeout.Std()),
		kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		// Where its place is lost, a partition is read again from its start: the keys drop what is known.
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// A partition that is ready late waits for the fetch under way.
		kgo.FetchMaxWait(500*time.Millisecond), kgo.FetchMaxBytes(fetchBytes),
	)...)
	if err != nil {
		k.end()
		return nil, err
	}
	go k.keepCommitting()
	go k.watchTopic()
	return k, nil
}

// watchTopic is needed because the library waits for a deleted topic, and never takes up its successor.
func (k *consumer) watchTopic() {
	for pause(k.broken, watchEvery) {
		if now, err := k.describe(k.broken, k.topic, false); isUnknownTopic(err) || err == nil && idText(now.TopicID) != k.topicID {
			k.breakOff(topicGoneError{})
		}
	}
}

// Receive implements adapter.Consumer. While it waits for room, heartbeats and rebalances go on.
func (k *consumer) Receive(ctx context.Context, accept func(...adapter.Incoming)) error {
	polling, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(k.broken, stop)()
	step := batch.Limit[adapter.Incoming]{Items: maxBatch, Bytes: handOverBytes, Size: func(in adapter.Incoming) int { return len(in.Body) }}
	for k.Budget.Wait(polling) == nil && polling.Err() == nil {
		for messages := k.poll(polling); len(messages) > 0; {
			_ = k.Budget.Wait(polling) // at the end, what is in hand goes on whatever the room
			accept(step.Cut(&messages)...)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(k.broken)
}

// poll holds off rebalances only until each record is entered under its partition's present claim.
func (k *consumer) poll(ctx context.Context) []adapter.Incoming {
	fetches := k.member.PollRecords(ctx, min(max(k.Budget.Room(), 1), maxBatch))
	defer k.member.AllowRebalance()
	messages := make([]adapter.Incoming, 0, fetches.NumRecords())
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				messages = k.read(messages, idText(topic.TopicID), &topic.Partitions[i])
			}
		}
	}
	fetches.EachError(func(_ string, partition int32, err error) {
		switch loss, truncated := errors.AsType[*kgo.ErrDataLoss](err); {
		case truncated:
			k.warn("Kafka lost the end of partition %d, which was read up to offset %d; reading on from %d", partition, loss.ConsumedTo, loss.ResetTo)
		case isUnknownTopic(err):
			k.breakOff(topicGoneError{})
		case ctx.Err() == nil:
			k.breakOff(k.explain(k.topic, err))
		}
	})
	if advice := k.advice.Load(); advice != nil && len(messages) > 0 {
		messages[0].Advice = *advice
	}
	return messages
}

func (k *consumer) read(messages []adapter.Incoming, topicID string, fetched *kgo.FetchPartition) []adapter.Incoming {
	if len(fetched.Records) == 0 {
		return messages
	}
	receipts, expected := k.ledger.enter(fetched.Partition, fetched.Records)
	if resumed := min(fetched.LogStartOffset, fetched.Records[0].Offset); expected >= 0 && expected < resumed {
		k.warn("Kafka deleted offsets %d to %d of partition %d before they were read; raise the topic's retention", expected, resumed-1, fetched.Partition)
	}
	from := newOrigin(k.topic, topicID, fetched.Partition)
	for i, record := range fetched.Records {
		if !record.Attrs.IsControl() {
			messages = append(messages, adapter.Incoming{Message: from.message(record), Receipt: &receipts[i]})
		}
	}
	return messages
}

// warn tells of a break in what was read, in the log and with the next message in the status.
func (k *consumer) warn(format string, args ...any) {
	advice := fmt.Sprintf(format, args...)
	k.advice.Store(&advice)
	slog.Warn("a topic's offsets do not follow on", "dataSource", k.settings.identity.DataSource, "endpoint", k.topic, "detail", advice)
}

// Ack implements adapter.Consumer. The commit follows behind it, so that the store never waits for Kafka.
func (k *consumer) Ack(_ context.Context, receipts []adapter.Receipt) error {
	k.ledger.settle(receipts)
	return nil
}

func (k *consumer) AcksInAnyOrder() bool { return false }

func (k *consumer) Close() {
	k.closing.Do(func() {
		defer k.end()
		defer time.AfterFunc(closeTimeout, k.end).Stop()
		k.breakOff(nil)
		_ = k.commit(k.member) // if it fails, they come again and their keys drop them
		memberID, _ := k.member.GroupMetadata()
		k.member.CloseAllowingRebalance()
		k.leave(memberID)
	})
}
