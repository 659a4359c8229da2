package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

// drainLarge shows that memory stays bounded when the broker may send gigabytes at once.
func drainLarge(t *rig.Program, binary, url string) {
	const count, size = 300, 8 << 20
	broker := rig.NewBroker(t, url)
	from, to := broker.Queue("bench-in", nil), broker.Queue("bench-out", nil)
	orders := make([][]byte, size>>10)
	for i, order := range makeOrders(len(orders)) {
		orders[i] = order.Body
	}
	body := fmt.Appendf(nil, `{"orderId":"SO-1","country":"DE","orders":[%s]}`, bytes.Join(orders, []byte(",")))
	for i := range count {
		broker.Publish(from, amqp.Publishing{MessageId: fmt.Sprint(i), Body: body})
	}

	start := time.Now()
	config := strings.Replace(fmt.Sprintf(relayConfig, url, from, to), "    map:", "    map: .orders\n    # map:", 1)
	hub := rig.NewHub(t, binary, config).Start()
	hub.AwaitCount("status=succeeded", count)
	broker.AwaitDepth(to, count)
	fmt.Printf("%d messages of %.1f MiB, mapped to as many bytes: %.1f s, peak memory %d MiB\n", count, float64(len(body))/(1<<20), time.Since(start).Seconds(), hub.PeakMemory()>>20)
}
