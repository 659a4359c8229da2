// Bench runs the relay workload through Bitween and through a bare relay, in
// turn on one broker, checks what came out, and prints the medians.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

const relayConfig = `
informationTypes:
  - {name: order, promoted: {orderId: .orderId, country: .country}}
dataSources:
  - {name: shop, provider: rabbitmq, settings: {url: %q}}
busGateways:
  - name: orders-in
    informationType: order
    dataSource: shop
    endpoint: %s
    routes: [{subscription: to-warehouse, when: '.country != "XX"'}]
subscriptions:
  - name: to-warehouse
    informationType: order
    map: '{id: .orderId, customer: .customer.name, items: [.lines[] | {sku, qty: .quantity}]}'
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}
`

// contender starts a program that relays from one queue to another.
type contender struct {
	name  string
	start func(t rig.T, url, from, to string) *rig.Process
}

type measurement struct {
	rate          float64
	cpuPerMessage time.Duration
	peakMemory    int
}

func main() {
	if len(os.Args) == 5 && os.Args[1] == "bare" {
		log.Fatal(bareRelay(os.Args[2], os.Args[3], os.Args[4]))
	}
	messages, rounds := flag.Int("messages", 60_000, "orders in each run"), flag.Int("rounds", 3, "runs of each program")
	flag.Parse()
	workloads := map[string]func(t *rig.Program, binary, url string){
		"relay":     func(t *rig.Program, binary, url string) { compare(t, binary, url, makeOrders(*messages), *rounds) },
		"large":     drainLarge,
		"takeover":  timeTakeovers,
		"search":    timeSearches,
		"lifecycle": timeLifecycle,
		"changes":   timeChanges,
	}
	workload := workloads[cmp.Or(flag.Arg(0), "relay")]
	if workload == nil {
		log.Fatal("the workloads are ", slices.Sorted(maps.Keys(workloads)))
	}
	rig.Main(func(t *rig.Program) { workload(t, rig.Build(t), rig.SharedBroker(t).URL) })
}

func compare(t *rig.Program, binary, url string, orders []amqp.Publishing, rounds int) {
	self, err := os.Executable()
	rig.Check(t, err)
	// Made beforehand, so as not to be timed.
	postgres, databases, runs := rig.SharedPostgres(t), make([]string, rounds), make([][]measurement, 3)
	for i := range databases {
		databases[i] = rig.NewDatabase(t, postgres)
	}
	contenders := []contender{
		{"bare relay", func(t rig.T, url, from, to string) *rig.Process {
			return rig.Spawn(t, "", nil, self, "bare", url, from, to)
		}},
		{"Bitween, SQLite", func(t rig.T, url, from, to string) *rig.Process {
			return rig.NewHub(t, binary, fmt.Sprintf(relayConfig, url, from, to)).Start().Process
		}},
		{"Bitween, PostgreSQL", func(t rig.T, url, from, to string) *rig.Process {
			return rig.NewHub(t, binary, fmt.Sprintf(relayConfig, url, from, to)).OnPostgres(databases[len(runs[2])], "bench").Start().Process
		}},
	}
	for range rounds {
		for i, c := range contenders {
			t.Must(func(t *rig.Program) { runs[i] = append(runs[i], measure(t, c, url, orders)) })
		}
	}

	fmt.Printf("%d orders, medians of %d runs\n", len(orders), rounds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tmessages/s\tof bare\tCPU/message\tpeak memory\t")
	rate := func(m measurement) float64 { return m.rate }
	for i, c := range contenders {
		fmt.Fprintf(table, "%s\t%.0f\t%.0f%%\t%.1f µs\t%d MiB\t\n", c.name, median(runs[i], rate), 100*median(runs[i], rate)/median(runs[0], rate),
			median(runs[i], func(m measurement) float64 { return m.cpuPerMessage.Seconds() * 1e6 }),
			median(runs[i], func(m measurement) int { return m.peakMemory >> 20 }))
	}
	rig.Check(t, table.Flush())
}

// measure times a program from its start to the last message out.
func measure(t rig.T, c contender, url string, orders []amqp.Publishing) measurement {
	broker := rig.NewBroker(t, url)
	from, to := broker.Queue("bench-in", nil), broker.Queue("bench-out", nil)
	broker.Publish(from, orders...)

	start := time.Now()
	process := c.start(t, url, from, to)
	for broker.Depth(to) < len(orders) {
		if time.Sleep(5 * time.Millisecond); process.Exited() || time.Since(start) > 10*time.Minute {
			t.Fatalf("%s did not finish:\n%s", c.name, process.Log())
		}
	}
	m := measurement{rate: float64(len(orders)) / time.Since(start).Seconds(), peakMemory: process.PeakMemory()}
	process.Terminate()
	m.cpuPerMessage = process.CPU() / time.Duration(len(orders))
	checkPickings(t, orders, broker.Take(to, len(orders)))
	return m
}

func median[V cmp.Ordered](runs []measurement, of func(measurement) V) V {
	values := make([]V, len(runs))
	for i, run := range runs {
		values[i] = of(run)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
