// Demo runs the examples against a throwaway RabbitMQ. It shows what became of
// three orders, and then keeps traffic flowing for a look at the console.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"

	"bitween/test/rig"
	"bitween/test/servers"
)

// world is the hub and the systems around it.
type world struct {
	*rig.Program
	hub    *rig.Hub
	broker *rig.Broker
	// queues and the exchange have names of their own, in case the broker is one that is in use.
	orders, priceLists, warehouse, billing, shop, prices string
}

func main() {
	rig.Main(func(t *rig.Program) {
		say("Building Bitween and starting RabbitMQ on loopback.")
		w := newWorld(t)
		w.followThreeOrders()
		w.openConsole()
	})
}

func newWorld(t *rig.Program) *world {
	w := &world{Program: t, hub: rig.NewHub(t, rig.Build(t), ""), broker: rig.SharedBroker(t)}
	w.orders, w.priceLists, w.shop = w.broker.Queue("orders", nil), w.broker.Queue("price-lists", nil), w.broker.Queue("shop", nil)
	w.warehouse, w.billing, w.prices = w.broker.Queue("warehouse", nil), w.broker.Queue("billing", nil), w.broker.Exchange("topic")
	rig.Check(t, w.broker.Channel().QueueBind(w.shop, "#", w.prices, false, nil))
	api := flakyAPI(t)
	w.hub.Env = append(w.hub.Env, "SHOP_AMQP_URL="+w.broker.URL, "CARRIER_URL="+api, "LEDGER_URL="+api)
	w.hub.Start().Write("order.schema.json", w.read("orders/order.schema.json"))
	names := strings.NewReplacer("endpoint: orders", "endpoint: "+w.orders, "endpoint: price-lists", "endpoint: "+w.priceLists,
		"routingKey: warehouse", "routingKey: "+w.warehouse, "routingKey: billing", "routingKey: "+w.billing, "exchange: prices", "exchange: "+w.prices)
	for _, example := range []string{"orders", "invoices", "prices"} {
		w.hub.CLI("apply", w.hub.Write(example+".yaml", names.Replace(w.read(example+"/bitween.yaml"))))
	}
	return w
}

func (w *world) followThreeOrders() {
	say("The shop publishes three orders, then SO-1001 a second time. The carrier's API fails once.")
	for _, order := range []string{"SO-1001", "SO-1002", "SO-1003", "SO-1001"} {
		w.broker.Publish(w.orders, rig.Message("shop-"+order, w.read("orders/samples/"+order+".json")))
	}
	w.hub.AwaitReceived("shop", 4)
	w.hub.AwaitCount("status=succeeded", 6)

	say("Four messages made three documents. SO-1003 is for the US, and was only billed.")
	w.show("exchange", "list")
	say("The carrier's failure is on record, and so is the retry that mended it, under the same message id.")
	w.show("exchange", "show", w.hub.AwaitFirst("subscription=to-carrier&status=succeeded").ID)
	say("The warehouse's queue holds each order once:")
	for _, message := range w.broker.Take(w.warehouse, 2) {
		fmt.Printf("  %s  %s\n", message.MessageId, message.Body)
	}
}

var setupLink = regexp.MustCompile(`http\S+/setup#\S+`)

func (w *world) openConsole() {
	say("Orders, invoices and price lists now keep coming, some of them bad. The configuration is in examples/.")
	say("Open this link to make the first account and see the console:\n\n  " + setupLink.FindString(w.hub.Log()))
	var end <-chan time.Time
	if term.IsTerminal(int(os.Stdin.Fd())) {
		say("Ctrl-C ends the demo and removes all of it.")
	} else {
		say("There is no terminal, so the demo ends in 30 seconds.")
		end = time.After(30 * time.Second)
	}
	w.keepTrafficFlowing(end)
}

func (w *world) read(name string) string {
	content, err := os.ReadFile(filepath.Join(servers.Root(), "examples", name))
	rig.Check(w, err)
	return string(content)
}

func say(text string) { fmt.Printf("\n# %s\n", text) }

func (w *world) show(args ...string) {
	fmt.Printf("\n$ bitween %s\n%s", strings.Join(args, " "), w.hub.CLI(args...))
}
