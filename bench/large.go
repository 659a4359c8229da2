package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// drainLarge shows that memory stays bounded when the broker may send gigabytes at once.
func drainLarge(b *bench) {
	const count, size = 300, 8 << 20
	j, broker := b.newJob(true)
	orders := make([][]byte, size>>10)
	for i, order := range makeOrders(len(orders)) {
		orders[i] = order.Body
	}
	body := fmt.Appendf(nil, `{"orderId":"SO-1","country":"DE","orders":[%s]}`, bytes.Join(orders, []byte(",")))
	for i := range count {
		broker.Publish(j.From, amqp.Publishing{MessageId: fmt.Sprint(i), Body: body})
	}

	start := time.Now()
	config := strings.Replace(j.config(), "    map:", "    map: .orders\n    # map:", 1)
	hub := b.newHub(sqlite, config).Start()
	hub.AwaitCount("status=succeeded", count)
	broker.AwaitDepth(j.To, count)
	fmt.Printf("%d messages of %.1f MiB, mapped to as many bytes: %.1f s, peak memory %d MiB\n", count, float64(len(body))/(1<<20), time.Since(start).Seconds(), hub.PeakMemory()>>20)
}
