package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

// timeFeatures times each way of reading and writing documents on shipments, which no other measurement uses.
func timeFeatures(b *bench) {
	const parcels = `[.parcels[] | {code, city, kg: (.grams / 1000)}]`
	const schema = `schema: {properties: {parcels: {items: {required: [code], properties: {code: {pattern: "^P"}, grams: {type: integer, minimum: 1}}}}}}`
	for _, f := range []struct{ what, format, informationType, gateway, subscription string }{
		{"JSON to JSON", "json", "", "", "map: '" + parcels + "'"},
		{"the same with a schema", "json", schema, "", "map: '" + parcels + "'"},
		{"JSON to XML", "json", "", "", "format: xml, map: '{shipment: {parcel: .parcels}}'"},
		{"JSON to CSV", "json", "", "", "format: csv, map: .parcels"},
		{"XML to JSON", "xml", "xml: {lists: [.shipment.parcels]}", "", "map: '.shipment | " + parcels + "'"},
		{"CSV to JSON", "csv", "", "", "map: '{parcels: .} | " + parcels + "'"},
		{"CSV split into keyed rows", "csv", "promoted: {code: .code}", "split: rows, dedupeKey: .code", "map: '{code, city}'"},
	} {
		fmt.Printf("%-26s", f.what)
		for _, rows := range []int{10, 100, 100_000} {
			b.part(func(b *bench) {
				const allRows = 200_000
				j, broker := b.newJob(false)
				hub := b.newHub(sqlite, fmt.Sprintf(`
informationTypes: [{name: shipment, format: %s, %s}]
dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]
busGateways: [{name: in, informationType: shipment, paused: true, dataSource: shop, endpoint: %s, routes: [{subscription: out}], %s}]
subscriptions: [{name: out, informationType: shipment, delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}, %s}]`,
					f.format, f.informationType, j.AMQP, j.From, f.gateway, j.To, f.subscription)).Start()
				for first := 0; first < allRows; first += 100_000 {
					broker.Publish(j.From, makeShipments(f.format, first, 100_000/rows, rows)...)
				}
				outputs := allRows / rows
				if f.gateway != "" {
					outputs = allRows
				}
				took := timed(func() {
					hub.CLI("gateway", "resume", "in")
					(&running{Process: hub.Process}).await(b, func() bool { return broker.Depth(j.To) == outputs })
				})
				fmt.Printf("  %d rows each: %7.0f rows/s, %3d MiB", rows, allRows/took.Seconds(), hub.PeakMemory()>>20)
			})
		}
		fmt.Println()
	}
	timeConfiguring(b)
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start).Round(time.Millisecond / 10)
}

func makeShipments(format string, firstRow, count, rows int) []amqp.Publishing {
	shape := map[string]struct{ head, row, between, tail string }{
		"json": {`{"parcels":[`, `{"code":"P%07d","city":"Göteborg %d","grams":%d,"note":"fragile & light"}`, ",", `]}`},
		"xml":  {`<shipment xmlns="urn:example">`, `<parcels><code>P%07d</code><city>Göteborg %d</city><grams>%d</grams><note>fragile &amp; light</note></parcels>`, "\n", `</shipment>`},
		"csv":  {"code;city;grams;note\r\n", `P%07d;Göteborg %d;%d;"fragile & light"`, "\r\n", ""},
	}[format]
	shipments := make([]amqp.Publishing, count)
	for i := range shipments {
		lines := make([]string, rows)
		for r := range lines {
			n := firstRow + i*rows + r
			lines[r] = fmt.Sprintf(shape.row, n, n%90, 1+n%30_000)
		}
		shipments[i] = amqp.Publishing{MessageId: uuid.NewString(), Body: []byte(shape.head + strings.Join(lines, shape.between) + shape.tail)}
	}
	return shipments
}

func timeConfiguring(b *bench) {
	b.onBothStores(func(b *bench, store string) {
		for _, resources := range []int{1000, 10_000} {
			j, _ := b.newJob(true)
			j.Others = resources
			hub := b.newHub(store, "").Start()
			file, sample := hub.Write("many.yaml", j.config()), hub.Write("order.json", string(makeOrders(1)[0].Body))
			fmt.Printf("  %d resources: check %v, apply %v, one change %v, try %v, export %v", resources,
				timed(func() { hub.CLI("check", file) }), timed(func() { hub.CLI("apply", file) }), timed(func() { hub.CLI("subscription", "pause", "other7") }),
				timed(func() { hub.CLI("try", sample, "--gateway", "orders-in") }), timed(func() { hub.CLI("export") }))
			rig.Await(b, "the hub's exit code", 0, hub.Terminate)
			fmt.Printf(", start %v\n", timed(func() { hub.Start() }))
		}
	})
}
