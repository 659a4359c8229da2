package main

import (
	"fmt"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// In each list of Bento's settings the first is the fastest that -tune finds.
var (
	bentoRelaySQLite   = []bentoSettings{{250, "10ms", 2000, 1024, 1}, {500, "10ms", 2000, 1024, 1}, {1000, "10ms", 4000, 1024, 1}, {100, "10ms", 2000, 64, 1}, {100, "10ms", 8000, 1024, 1}}
	bentoRelayPostgres = []bentoSettings{{250, "10ms", 2000, 1024, 8}, {500, "10ms", 2000, 1024, 8}, {1000, "10ms", 4000, 1024, 8}, {100, "10ms", 2000, 64, 8}, {100, "10ms", 8000, 1024, 8}}
)

const relayCount = 60_000

func raceRelay(b *bench) {
	b.race("60,000 orders of 1 KiB, filtered and mapped", b.everyone(bentoRelaySQLite, bentoRelayPostgres), relaying(makeOrders(relayCount), true))
}

func raceSmall(b *bench) {
	b.race("100,000 bodies of 100 B, unchanged", b.everyone(bentoRelaySQLite, bentoRelayPostgres[1:]), relaying(makeBodies(100_000, 100), false))
}

func raceBig(b *bench) {
	onSQLite := []bentoSettings{{32, "10ms", 256, 64, 1}, {8, "10ms", 64, 64, 1}, {1, "", 64, 64, 1}, {500, "10ms", 2000, 1024, 1}}
	onPostgres := []bentoSettings{{1, "", 64, 64, 4}, {8, "10ms", 64, 64, 4}, {32, "10ms", 256, 64, 4}, {500, "10ms", 2000, 1024, 4}}
	b.race("2,000 bodies of 256 KiB, unchanged", b.everyone(onSQLite, onPostgres), relaying(makeBodies(2000, 256<<10), false))
}

func raceManySubscriptions(b *bench) {
	one, many := bitween(sqlite), bitween(sqlite)
	one.name, many.name, many.vary = "one", "1,000", func(j *job) { j.Others = 999 }
	b.race("The relay on SQLite with so many subscriptions, of which one matches", []contender{one, many}, relaying(makeOrders(relayCount), true))
}

func raceFanOut(b *bench) {
	one, ten := bitween(sqlite), bitween(sqlite)
	one.name, ten.name, ten.vary = "one", "ten", func(j *job) { j.Copies = 9 }
	b.race("20,000 orders on SQLite, each to so many subscriptions; figures are for one order", []contender{one, ten}, relaying(makeOrders(20_000), true))
}

// relaying times a program from its start to the last message out.
func relaying(messages []amqp.Publishing, maps bool) func(*bench, contender) figures {
	return func(b *bench, c contender) figures {
		j, broker := b.newJob(maps)
		if c.vary != nil {
			c.vary(&j)
		}
		start, expected := c.prepare(b, j), slices.Repeat(messages, 1+j.Copies)
		broker.Publish(j.From, messages...)
		began := time.Now()
		program := start()
		program.await(b, func() bool { return broker.Depth(j.To) >= len(expected) })
		f := program.finish(len(messages), time.Since(began))
		checkArrivals(b, j, expected, persistentBodies(b, broker.Take(j.To, len(expected))))
		return f
	}
}

// raceFullStore relays enough for the background work on keys and the search index to be part of the time.
func raceFullStore(b *bench) {
	const stored, each, count = 2_000_000, 100_000, 300_000
	b.onBothStores(func(b *bench, store string) {
		j, broker := b.newJob(true)
		hub := b.newHub(store, j.config()).Start()
		for range stored / each {
			// For a country that no route takes, so that each is one exchange and one key.
			broker.Publish(j.From, makeSmallOrders(each, "XX")...)
		}
		hub.AwaitReceived("shop", stored)
		time.Sleep(10 * time.Second) // for the index to catch up
		fmt.Printf("%d exchanges are stored\n", hub.Count(""))
		hub.Terminate()
		empty := bitween(store)
		full := contender{name: "full", prepare: func(_ *bench, j job) func() *running {
			hub.Write("bitween.yaml", j.config())
			return func() *running { return &running{Process: hub.Start().Process} }
		}}
		empty.name = "empty"
		b.race("300,000 orders", []contender{empty, full}, func(b *bench, c contender) figures { return relaying(makeOrders(count), true)(b, c) })
	})
}
