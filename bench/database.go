package main

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

func raceDatabase(b *bench) {
	orders := makeOrders(relayCount)
	bodies := make([]string, len(orders))
	for i, order := range orders {
		bodies[i] = string(order.Body)
	}
	deleting := bitween(sqlite)
	deleting.name, deleting.vary = "The same, deleting each row", func(j *job) { j.Deletes = true }
	field := b.everyone(bentoRelaySQLite, bentoRelayPostgres)
	field = slices.Insert(field, 1+slices.IndexFunc(field, func(c contender) bool { return c.name == bitween(sqlite).name }), deleting)
	b.race("60,000 orders from a PostgreSQL table to a queue", field, func(b *bench, c contender) figures {
		j, broker := b.newJob(true)
		if j.From, j.Database = "", rig.NewDatabase(b, b.postgres); c.vary != nil {
			c.vary(&j)
		}
		table := rig.OpenPostgres(b, j.Database)
		table.Exec(`CREATE TABLE outbox (id BIGSERIAL PRIMARY KEY, payload JSON NOT NULL)`)
		table.Exec(`INSERT INTO outbox (payload) SELECT unnest($1::text[])::json`, bodies)
		table.Exec(`VACUUM ANALYZE outbox`)
		start, began := c.prepare(b, j), time.Now()
		program := start()
		program.await(b, func() bool { return broker.Depth(j.To) >= len(orders) })
		f := program.finish(len(orders), time.Since(began))
		checkArrivals(b, j, orders, persistentBodies(b, broker.Take(j.To, len(orders))))
		return f
	})
}

// publishRows reads the table once, and keeps no track of how far it has come.
func (j job) publishRows(out *amqp.Channel) error {
	ctx := context.Background()
	database, err := pgx.Connect(ctx, j.Database)
	if err != nil {
		return err
	}
	var id string
	var payload []byte
	rows, _ := database.Query(ctx, `SELECT id::text, payload FROM outbox ORDER BY outbox.id`) // ForEachRow has its error.
	if _, err := pgx.ForEachRow(rows, []any{&id, &payload}, func() error { return out.Publish("", j.To, true, false, j.outgoing(id, payload)) }); err != nil {
		return err
	}
	return <-out.NotifyClose(make(chan *amqp.Error, 1))
}
