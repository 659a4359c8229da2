package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/test/rig"
)

const kafkaKeys, kafkaPartitions = 1000, 6

// Bento keeps order in two ways: its kafka input with one batch in flight for each
// partition or, where there is a Prefetch, kafka_franz with one thread and one send.
var (
	bentoKafkaSQLite   = []bentoSettings{{2000, "10ms", 60_000, 1, 1}, {500, "10ms", 60_000, 1, 1}, {2000, "10ms", 0, 64, 1}, {500, "10ms", 0, 64, 1}}
	bentoKafkaPostgres = []bentoSettings{{2000, "10ms", 0, 64, 8}, {500, "10ms", 0, 64, 8}, {500, "10ms", 60_000, 1, 8}, {2000, "10ms", 60_000, 1, 8}}
)

func raceKafka(b *bench) {
	orders := makeOrders(relayCount)
	b.race("60,000 orders with 1,000 keys, from topic to topic in order", b.everyone(bentoKafkaSQLite, bentoKafkaPostgres), func(b *bench, c contender) figures {
		cluster := rig.StartKafka(b)
		j := job{Maps: true, Kafka: cluster.Address, From: cluster.Topic("in", kafkaPartitions), To: cluster.Topic("out", kafkaPartitions)}
		start, records := c.prepare(b, j), make([]*kgo.Record, len(orders))
		for i, order := range orders {
			records[i] = &kgo.Record{Key: fmt.Append(nil, i%kafkaKeys), Value: order.Body}
		}
		cluster.Produce(j.From, records...)
		began := time.Now()
		program := start()
		program.await(b, func() bool { return cluster.Written(j.To) >= len(orders) })
		f := program.finish(len(orders), time.Since(began))
		checkRecords(b, j, orders, cluster.Read(j.To, cluster.Written(j.To)))
		return f
	})
}

func checkRecords(b *bench, j job, in []amqp.Publishing, out []*kgo.Record) {
	bodies, lastOf := make([][]byte, len(out)), map[string]string{}
	for i, record := range out {
		var p picking
		if rig.Check(b, json.Unmarshal(record.Value, &p)); p.ID <= lastOf[string(record.Key)] {
			b.Fatalf("%s came after %s", p.ID, lastOf[string(record.Key)])
		}
		bodies[i], lastOf[string(record.Key)] = record.Value, p.ID
	}
	if checkArrivals(b, j, in, bodies); len(lastOf) != kafkaKeys {
		b.Fatalf("%d keys came out", len(lastOf))
	}
}

// bareKafka commits offsets once what it made of them is acknowledged.
func (j job) bareKafka() error {
	client, err := kgo.NewClient(kgo.SeedBrokers(j.Kafka), kgo.ConsumerGroup("bare"), kgo.ConsumeTopics(j.From), kgo.DisableAutoCommit(),
		kgo.DefaultProduceTopic(j.To), kgo.ProducerBatchCompression(kgo.NoCompression()))
	for ctx := context.Background(); err == nil; {
		var out []*kgo.Record
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
			out = append(out, &kgo.Record{Key: record.Key, Value: j.outgoing("", record.Value).Body})
		})
		if err = client.ProduceSync(ctx, out...).FirstErr(); err == nil {
			err = client.CommitUncommittedOffsets(ctx)
		}
	}
	return err
}
