package main

import (
	"fmt"
	"strings"

	"bitween/internal/api"
	"bitween/test/rig"
)

// timeLifecycle times ordered delivery, a bulk retry, retention, and a start with a backlog.
func timeLifecycle(b *bench) {
	b.onBothStores(func(b *bench, store string) {
		for _, count := range []int{10_000, 100_000} {
			b.part(func(b *bench) { timeLifecycleOf(b, store, count) })
		}
	})
}

func timeLifecycleOf(b *bench, store string, count int) {
	j, broker := b.newJob(true)
	config, delivered := j.config(), 0
	hub := b.newHub(store, config).Start()
	rate := func(what string, count int, begin func(), remaining func() int) {
		took := timed(func() {
			begin()
			(&running{Process: hub.Process}).await(b, func() bool { return remaining() <= 0 })
		})
		fmt.Printf("  %6d %s: %.0f a second\n", count, what, float64(count)/took.Seconds())
	}
	undelivered := func() int { return delivered - broker.Depth(j.To) }
	load := func(count int, changed string) {
		hub.CLI("gateway", "pause", "orders-in")
		broker.Publish(j.From, makeOrders(count)...)
		hub.Write("changed.yaml", changed)
		delivered += count
	}
	apply := func() { hub.CLI("apply", "changed.yaml") }

	load(count, config+"    orderBy: .customer.id % 1000")
	rate("in order, 1,000 keys", count, apply, undelivered)
	load(count/10, config+"    orderBy: 1")
	rate("in order, one key", count/10, apply, undelivered)

	load(count, strings.Replace(config, "map: '", "map: 'error(\"broken\") | ", 1))
	apply()
	hub.AwaitCount("needsAttention=true", count)
	hub.Apply(config)
	rate("retried in bulk", count, func() { hub.CLI("exchange", "retry", "--yes") }, undelivered)

	load(count, config+"    paused: true")
	apply()
	hub.AwaitCount("status=pending", count)
	hub.Kill()
	hub.Write("bitween.yaml", config+"    paused: false")
	backlog := undelivered()
	fmt.Printf("  %6d pending, from the start to the first delivery: %v\n", count, timed(func() {
		hub.Start()
		rig.Await(b, "a delivery", true, func() bool { return undelivered() < backlog })
	}))
	rate("of that backlog", undelivered(), func() {}, undelivered)

	rate("journeys deleted by retention", delivered, func() { hub.Apply(`informationTypes: [{name: order, retention: 1s}]`) },
		func() int {
			return len(rig.Fetch[api.List[api.Exchange]](hub, "GET /exchanges?kind=document&limit=1", "").Items)
		})
}
