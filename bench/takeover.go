package main

import (
	"fmt"
	"time"

	"bitween/internal/supervisor"
	"bitween/test/rig"
)

// timeTakeovers measures, on two nodes under a backlog, how long the second takes to follow the first.
func timeTakeovers(b *bench) {
	for _, fault := range []struct {
		name  string
		cause func(*rig.Hub)
	}{{"kill -9", (*rig.Hub).Kill}, {"a freeze", (*rig.Hub).Freeze}, {"SIGTERM", func(h *rig.Hub) { h.Terminate() }}} {
		b.part(func(b *bench) {
			j, broker := b.newJob(true)
			holder := b.newHub(postgres, j.config()).Start()
			other := rig.NewHub(b, b.binary, "").OnPostgres(holder.Database, "b").Start()
			time.Sleep(3 * time.Second) // a node judges others only once it has been up for a while

			start := time.Now()
			holder.Call("PUT /information-types/new", `{}`)
			rig.Await(b, "the change", 200, func() int { return other.Call("GET /information-types/new", "").Status })
			spread := time.Since(start)

			holder.CLI("gateway", "pause", "orders-in")
			broker.Publish(j.From, makeOrders(30_000)...)
			holder.CLI("gateway", "resume", "orders-in")
			other.AwaitFirst("status=succeeded")
			start = time.Now()
			fault.cause(holder)
			rig.Await(b, "the takeover", true, func() bool {
				status := other.Status("shop")
				return status.Node == "b" && status.Endpoints[0].State == supervisor.Consuming
			})
			fmt.Printf("after %s the other node consumed in %d ms; a change reached it in %d ms\n", fault.name, time.Since(start).Milliseconds(), spread.Milliseconds())
		})
	}
}
