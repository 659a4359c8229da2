// Demo runs examples/orders against a throwaway RabbitMQ, and shows what became of each order.
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"bitween/test/rig"
	"bitween/test/servers"
)

func main() { rig.Main(demo) }

func demo(t *rig.Program) {
	say("Building Bitween and starting RabbitMQ on loopback.")
	binary, broker := rig.Build(t), rig.SharedBroker(t)
	// Names of their own, in case the broker is one that is in use.
	orders, warehouse, billing := broker.Queue("orders", nil), broker.Queue("warehouse", nil), broker.Queue("billing", nil)
	config := strings.NewReplacer("endpoint: orders", "endpoint: "+orders, "routingKey: warehouse", "routingKey: "+warehouse, "routingKey: billing", "routingKey: "+billing).Replace(read(t, "bitween.yaml"))
	hub := rig.NewHub(t, binary, config)
	hub.Write("order.schema.json", read(t, "order.schema.json"))
	hub.Env = append(hub.Env, "SHOP_AMQP_URL="+broker.URL, "CARRIER_URL="+flakyCarrier(t))
	hub.Start()

	say("The shop publishes three orders, then SO-1001 a second time. The carrier's API fails once.")
	for _, order := range []string{"SO-1001", "SO-1002", "SO-1003", "SO-1001"} {
		broker.Publish(orders, rig.Message("shop-"+order, read(t, "samples/"+order+".json")))
	}
	hub.AwaitReceived("shop", 4)
	hub.AwaitCount("status=succeeded", 6)

	show(hub, "source", "status", "shop")
	say("Four messages made three documents. SO-1003 is for the US, and was only billed.")
	show(hub, "exchange", "list")
	say("The carrier's failure is on record, and so is the retry that mended it, under the same message id.")
	show(hub, "exchange", "show", hub.AwaitFirst("subscription=to-carrier&status=succeeded").ID)
	say("The warehouse's queue holds each order once:")
	for _, message := range broker.Take(warehouse, 2) {
		fmt.Printf("  %s  %s\n", message.MessageId, message.Body)
	}
	say("The configuration is examples/orders/bitween.yaml.")
}

func flakyCarrier(t *rig.Program) (url string) {
	var calls atomic.Int64
	carrier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"label":"L-4711"}`)
	}))
	t.Cleanup(carrier.Close)
	return carrier.URL
}

func read(t *rig.Program, name string) string {
	content, err := os.ReadFile(filepath.Join(servers.Root(), "examples", "orders", name))
	rig.Check(t, err)
	return string(content)
}

func say(text string) { fmt.Printf("\n# %s\n", text) }

func show(hub *rig.Hub, args ...string) {
	fmt.Printf("\n$ bitween %s\n%s", strings.Join(args, " "), hub.CLI(args...))
}
