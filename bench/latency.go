package main

import (
	"encoding/json"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

func raceLatency(b *bench) {
	settings := func(connections int) []bentoSettings {
		return []bentoSettings{{1, "", 2000, 1024, connections}, {500, "100us", 2000, 1024, connections}, {500, "1ms", 2000, 1024, connections}, {1, "", 64, 64, connections}}
	}
	b.race("1,000 orders a second for 10 s, from publishing to arrival", b.everyone(settings(1), settings(8)), pacing(10_000, time.Millisecond))
	b.race("100 lone orders, 20 ms apart", b.everyone(settings(1)[:1], settings(8)[:1]), pacing(100, 20*time.Millisecond))
}

// pacing publishes at a steady rate, and times each order's way.
func pacing(count int, gap time.Duration) func(*bench, contender) figures {
	orders := makeOrders(count + 1)
	return func(b *bench, c contender) figures {
		j, broker := b.newJob(true)
		program := c.prepare(b, j)()
		broker.Publish(j.From, orders[count]) // shows that it is connected at both ends
		broker.Take(j.To, 1)
		arrivals, err := rig.NewBroker(b, b.amqp).Channel().Consume(j.To, "", true, false, false, false, nil)
		rig.Check(b, err)
		arrived, arrivedAt, done := make([]amqp.Delivery, count), make([]time.Time, count), make(chan struct{})
		go func() {
			defer close(done)
			for i := range arrived {
				arrived[i] = <-arrivals
				arrivedAt[i] = time.Now()
			}
		}()

		sentAt, began := map[string]time.Time{}, time.Now()
		for i, order := range orders[:count] {
			time.Sleep(time.Until(began.Add(time.Duration(i) * gap)))
			order.DeliveryMode, sentAt[fmt.Sprintf(orderID, i)] = amqp.Persistent, time.Now()
			rig.Check(b, broker.Channel().Publish("", j.From, false, false, order))
		}
		program.await(b, func() bool {
			select {
			case <-done:
				return true
			default:
				return false
			}
		})
		f, millis := program.finish(count, time.Since(began)), make([]float64, count)
		checkArrivals(b, j, orders[:count], persistentBodies(b, arrived))
		for i, message := range arrived {
			var p picking
			rig.Check(b, json.Unmarshal(message.Body, &p))
			millis[i] = arrivedAt[i].Sub(sentAt[p.ID]).Seconds() * 1000
		}
		f.medianMillis, f.p99Millis = quantile(millis, 0.5), quantile(millis, 0.99)
		return f
	}
}
