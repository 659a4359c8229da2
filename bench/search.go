package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bitween/internal/api"
	"bitween/test/rig"
	"bitween/test/servers"
)

// timeSearches stores a million orders with a delivery each, then times first pages through the API, and the console.
func timeSearches(b *bench) {
	const rounds, each = 10, 100_000
	b.onBothStores(func(b *bench, store string) {
		j, broker := b.newJob(true)
		config, _, _ := strings.Cut(j.config(), "    map:")
		hub := b.newHub(store, config+`    paused: true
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
			broker.Publish(j.From, orders...)
		}
		hub.AwaitReceived("shop", rounds*each)
		fmt.Printf("  a million pending, with a peak memory of %d MiB\n", hub.PeakMemory()>>20)
		timePages(hub, "  while pending, by", "property=orderId:SO-7")
		hub.CLI("subscription", "resume", "out0")
		for hub.Exchanges("kind=delivery&property=orderId:SO-" + fmt.Sprint(rounds*each-1))[0].Status == "pending" {
			time.Sleep(time.Second)
		}
		time.Sleep(10 * time.Second) // for the index to catch up
		fmt.Printf("  %d exchanges, with a peak memory of %d MiB\n", hub.Count(""), hub.PeakMemory()>>20)
		old := hub.Exchanges("property=orderId:SO-7")
		timePages(hub, "  by", "property=orderId:SO-7", "property=orderId:absent", "property=country:DE", "status=failed", "status=succeeded", "status=pending", "kind=document",
			"informationType=invoice", "gateway=portal", "subscription=rare", "partner=acme", "correlationId=c-7", "messageId="+old[1].MessageID, "messageId="+old[0].MessageID,
			"until="+url.QueryEscape(start.Add(5*time.Second).Format(time.RFC3339)), "needsAttention=true", "journey="+old[0].Journey, "q=SO-7", "q="+old[0].ID)
		timeConsole(b, hub)
	})
}

// timeConsole has a browser load every page.
func timeConsole(b *bench, hub *rig.Hub) {
	const password = "only for this benchmark"
	rig.Fetch[struct{}](hub, "PUT /accounts/bench", `{"role": "administrator", "password": "`+password+`"}`, "Content-Type", "application/json")
	timer := exec.CommandContext(b.Context(), "make", "--silent", "time-pages", "ARGS="+hub.URL+" bench")
	timer.Dir, timer.Env, timer.Stdout, timer.Stderr = servers.Root(), append(os.Environ(), "BITWEEN_PASSWORD="+password), os.Stdout, os.Stderr
	if err := timer.Run(); err != nil {
		fmt.Println("  the console missed its target:", err)
	}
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
