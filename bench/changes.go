package main

import (
	"fmt"
	"time"

	"bitween/test/rig"
)

// timeChanges measures, under a backlog, how long a change takes to show at the broker.
func timeChanges(t *rig.Program, binary, url string) {
	broker := rig.NewBroker(t, url)
	from, other, to := broker.Queue("bench-in", nil), broker.Queue("bench-other", nil), broker.Queue("bench-out", nil)
	broker.Publish(from, makeOrders(100_000)...)
	hub := rig.NewHub(t, binary, fmt.Sprintf(relayConfig, url, from, to)).Start()
	consumers := func(queue string) func() int {
		return func() int {
			state, err := broker.Channel().QueueDeclarePassive(queue, true, false, false, false, nil)
			rig.Check(t, err)
			return state.Consumers
		}
	}
	timed := func(what string, change func(), want int, observe func() int) {
		time.Sleep(300 * time.Millisecond) // for the backlog to flow again
		start := time.Now()
		change()
		rig.Await(t, what, want, observe)
		fmt.Printf("%s: %d ms\n", what, time.Since(start).Milliseconds())
	}
	timed("pausing a gateway", func() { hub.CLI("gateway", "pause", "orders-in") }, 0, consumers(from))
	timed("resuming it", func() { hub.CLI("gateway", "resume", "orders-in") }, 1, consumers(from))
	timed("a new URL and queue", func() { hub.Apply(fmt.Sprintf(relayConfig, url+"?changed", other, to)) }, 1, consumers(other))
}
