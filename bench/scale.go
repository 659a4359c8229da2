package main

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"bitween/internal/api"
	"bitween/test/rig"
)

// onBothStores runs a workload on SQLite, then on PostgreSQL. Its hub is not yet started.
func onBothStores(t *rig.Program, binary string, run func(t *rig.Program, newHub func(config string) *rig.Hub)) {
	postgres := rig.SharedPostgres(t)
	for _, store := range []string{"SQLite", "PostgreSQL"} {
		fmt.Println(store)
		t.Must(func(t *rig.Program) {
			run(t, func(config string) *rig.Hub {
				hub := rig.NewHub(t, binary, config)
				if store == "PostgreSQL" {
					hub.OnPostgres(rig.NewDatabase(t, postgres), "bench")
				}
				return hub
			})
		})
	}
}

// timeSearches stores a million orders with a delivery each, then times first pages through the API.
func timeSearches(t *rig.Program, binary, address string) {
	const rounds, each = 10, 100_000
	onBothStores(t, binary, func(t *rig.Program, newHub func(string) *rig.Hub) {
		broker := rig.NewBroker(t, address)
		from := broker.Queue("bench-in", nil)
		config, _, _ := strings.Cut(fmt.Sprintf(relayConfig, address, from, ""), "    map:")
		hub := newHub(config + `    paused: true
  - {name: rare, informationType: invoice, filter: "true", map: error}
---
informationTypes: [{name: invoice}]
partners: [{name: acme}]
apiGateways: [{name: portal, informationType: invoice, partners: [acme]}]`).Start()
		// The rare values are the oldest, so that finding them has to pass over everything.
		hub.CallAt(api.PartnerPrefix, "POST /gateways/portal", `{}`, "Authorization", "Bearer "+strings.TrimSpace(hub.CLI("partner", "add-key", "acme")))
		start := time.Now()
		for round := range rounds {
			orders := makeOrders(each)
			for i := range orders {
				orders[i].Body = fmt.Appendf(nil, `{"orderId":"SO-%d","country":"DE"}`, round*each+i)
				orders[i].CorrelationId = fmt.Sprint("c-", round*each+i)
			}
			broker.Publish(from, orders...)
		}
		hub.AwaitReceived("shop", rounds*each)
		fmt.Printf("  a million pending, with a peak memory of %d MiB\n", hub.PeakMemory()>>20)
		timePages(hub, "  while pending, by", "property=orderId:SO-7")
		hub.CLI("subscription", "resume", "to-warehouse")
		for hub.Exchanges("kind=delivery&property=orderId:SO-" + fmt.Sprint(rounds*each-1))[0].Status == "pending" {
			time.Sleep(time.Second)
		}
		time.Sleep(10 * time.Second) // for the index to catch up
		fmt.Printf("  %d exchanges, with a peak memory of %d MiB\n", hub.Count(""), hub.PeakMemory()>>20)
		old := hub.Exchanges("property=orderId:SO-7")
		timePages(hub, "  by", "property=orderId:SO-7", "property=orderId:absent", "property=country:DE", "status=failed", "status=succeeded", "status=pending", "kind=document",
			"informationType=invoice", "gateway=portal", "subscription=rare", "partner=acme", "correlationId=c-7", "messageId="+old[1].MessageID, "messageId="+old[0].MessageID,
			"until="+url.QueryEscape(start.Add(5*time.Second).Format(time.RFC3339)), "needsAttention=true", "journey="+old[0].Journey)
	})
}

func timePages(hub *rig.Hub, label string, queries ...string) {
	for _, query := range queries {
		times := make([]time.Duration, 5)
		for i := range times {
			start := time.Now()
			rig.Fetch[struct{}](hub, "GET /exchanges?"+query, "")
			times[i] = time.Since(start)
		}
		slices.Sort(times)
		fmt.Printf("%s %-32.32s %6.1f ms\n", label, query, times[2].Seconds()*1000)
	}
}

// timeLifecycle times ordered delivery, a bulk retry and retention.
func timeLifecycle(t *rig.Program, binary, address string) {
	onBothStores(t, binary, func(t *rig.Program, newHub func(string) *rig.Hub) {
		broker := rig.NewBroker(t, address)
		from, to := broker.Queue("bench-in", nil), broker.Queue("bench-out", nil)
		config, delivered := fmt.Sprintf(relayConfig, address, from, to), 0
		hub := newHub(config).Start()
		timed := func(what string, count int, begin func(), finished func() int) {
			start := time.Now()
			begin()
			rig.Await(t, what, 0, finished)
			fmt.Printf("  %s: %.0f a second\n", what, float64(count)/time.Since(start).Seconds())
		}
		undelivered := func() int { return delivered - broker.Depth(to) }
		load := func(count int, changed string) {
			hub.CLI("gateway", "pause", "orders-in")
			broker.Publish(from, makeOrders(count)...)
			hub.Write("changed.yaml", changed)
			delivered += count
		}
		apply := func() { hub.CLI("apply", "changed.yaml") }
		for _, c := range []struct {
			what, key string
			count     int
		}{{"in order, 1,000 keys", ".customer.id % 1000", 50_000}, {"in order, one key", "1", 5000}} {
			load(c.count, config+"    orderBy: "+c.key)
			timed(c.what, c.count, apply, undelivered)
		}

		load(50_000, strings.Replace(config, "map: '", "map: 'error(\"broken\") | ", 1))
		apply()
		hub.AwaitCount("needsAttention=true", 50_000)
		hub.Apply(config)
		timed("bulk retry of 50,000", 50_000, func() { hub.CLI("exchange", "retry", "--yes") }, undelivered)
		timed("retention, journeys", delivered, func() { hub.Apply(`informationTypes: [{name: order, retention: 1s}]`) }, func() int { return len(hub.Exchanges("kind=document")) })
	})
}
