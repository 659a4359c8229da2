package main

import (
	"fmt"
	"time"

	"bitween/test/rig"
)

// timeChanges measures, under a backlog, how long a change takes to show at the broker.
func timeChanges(b *bench) {
	j, broker := b.newJob(true)
	changed := j
	changed.AMQP, changed.From = j.AMQP+"?changed", broker.Queue("bench-other", nil)
	broker.Publish(j.From, makeOrders(100_000)...)
	hub := b.newHub(sqlite, j.config()).Start()
	consumers := func(queue string) func() int {
		return func() int {
			state, err := broker.Channel().QueueDeclarePassive(queue, true, false, false, false, nil)
			rig.Check(b, err)
			return state.Consumers
		}
	}
	timed := func(what string, change func(), want int, observe func() int) {
		time.Sleep(300 * time.Millisecond) // for the backlog to flow again
		start := time.Now()
		change()
		rig.Await(b, what, want, observe)
		fmt.Printf("%s: %d ms\n", what, time.Since(start).Milliseconds())
	}
	timed("pausing a gateway", func() { hub.CLI("gateway", "pause", "orders-in") }, 0, consumers(j.From))
	timed("resuming it", func() { hub.CLI("gateway", "resume", "orders-in") }, 1, consumers(j.From))
	timed("a new URL and queue", func() { hub.Apply(changed.config()) }, 1, consumers(changed.From))
}
