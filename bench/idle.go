package main

import (
	"fmt"
	"time"

	"bitween/internal/supervisor"
)

// timeIdle counts the processor time of 200 gateways that have nothing to read.
func timeIdle(b *bench) {
	const gateways, watched = 200, 30 * time.Second
	b.onBothStores(func(b *bench, store string) {
		j, broker := b.newJob(true)
		config := []byte(j.config() + "---\nbusGateways:\n")
		for i := 1; i < gateways; i++ {
			config = fmt.Appendf(config, "  - {name: idle%d, informationType: order, dataSource: shop, endpoint: %s, routes: [{subscription: out0}]}\n", i, broker.Queue("bench-idle", nil))
		}
		hub := b.newHub(store, string(config)).Start()
		hub.AwaitState("shop", supervisor.Connected)
		time.Sleep(5 * time.Second)
		before := hub.CPUSoFar()
		time.Sleep(watched)
		fmt.Printf("  %d idle gateways: %.2f%% of a core, %d MiB\n", gateways, 100*(hub.CPUSoFar()-before).Seconds()/watched.Seconds(), hub.PeakMemory()>>20)
	})
}
