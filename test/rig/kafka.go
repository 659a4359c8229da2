package rig

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/test/servers"
)

// Kafka is a stand-in cluster, with a producer's and a consumer's view of it.
type Kafka struct {
	*servers.Kafka

	t T
}

// StartKafka starts a cluster that lasts as long as t.
func StartKafka(t T, options ...kfake.Opt) *Kafka {
	server, err := servers.StartKafka(options...)
	Check(t, err)
	k := &Kafka{server, t}
	t.Cleanup(func() { k.Close() })
	return k
}

// Client is the caller's to close.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(k.Address), kgo.DisableClientMetrics(), kgo.ProducerBatchCompression(kgo.NoCompression())}, options...)...)
	Check(k.t, err)
	return client
}

// Topic creates a topic with a name of its own.
func (k *Kafka) Topic(prefix string, partitions int32) string {
	topic := UniqueName(prefix)
	Check(k.t, k.CreateTopic(topic, partitions, nil))
	return topic
}

// Produce sends records in order, each to the partition of its key.
func (k *Kafka) Produce(topic string, records ...*kgo.Record) {
	k.t.Helper()
	client := k.Client(kgo.DefaultProduceTopic(topic))
	defer client.Close()
	Check(k.t, client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// Written counts the offsets that a topic has used.
func (k *Kafka) Written(topic string) (count int) {
	for _, partition := range k.PartitionInfos(topic) {
		count += int(partition.HighWatermark)
	}
	return count
}

// Read waits for at least count records from a topic's start. Each partition's are in order.
func (k *Kafka) Read(topic string, count int) (records []*kgo.Record) {
	k.t.Helper()
	client := k.Client(kgo.ConsumeTopics(topic), kgo.DisableFetchSessions(), kgo.FetchMaxWait(100*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	defer cancel()
	for len(records) < count {
		fetches := client.PollFetches(ctx)
		if records = append(records, fetches.Records()...); fetches.Err() != nil {
			k.t.Fatalf("read %d of %d records from %s: %v", len(records), count, topic, fetches.Err())
		}
	}
	return records
}
