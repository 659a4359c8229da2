package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

func TestDatabases(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"postgres", "mysql"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			newDatabase := rig.StartSQL(t, provider)
			tests := map[string]func(*testing.T, database){"kills with a cursor": killsWith("cursor: n"), "kills with markDone": killsWith("markDone: 'DELETE FROM orders WHERE n = :n'")}
			if provider == "postgres" { // The rest does not depend on the kind of database.
				tests["outbox"], tests["schedule"], tests["outage"], tests["chain"] = outboxReachesRabbitMQ, scheduleAndRunNow, databaseOutage, rowsOfAStatementGoOn
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					d := database{newDatabase(t), provider}
					d.Exec(`CREATE TABLE orders (n INT PRIMARY KEY)`)
					test(t, d)
				})
			}
		})
	}
}

type database struct {
	rig.SQL
	provider string
}

// config polls orders. Its arguments add YAML to the receive and the subscription.
func (d database) config(receive, subscription string) string {
	return fmt.Sprintf(`
informationTypes: [{name: order}]
dataSources:
  - {name: db, provider: %s, settings: {url: %q}}
subscriptions:
  - {name: out, informationType: order, receive: {dataSource: db, query: SELECT * FROM orders, %s}, %s}
`, d.provider, d.URL, receive, subscription)
}

func killsWith(progress string) func(*testing.T, database) {
	return func(t *testing.T, d database) {
		d.Exec(`CREATE TABLE arrived (id TEXT, n INT)`)
		killTrial{
			count:  1500,
			config: d.config(progress, `delivery: {adapter: bitween.sql, dataSource: db, settings: {statement: 'INSERT INTO arrived VALUES (:id, :n)', parameters: {id: $exchange.messageId}}}`),
			feed: func(bodies []string) {
				d.Exec(`INSERT INTO orders VALUES ` + strings.NewReplacer(`{"n":`, "(", "}", ")").Replace(strings.Join(bodies, ",")))
			},
			arrived: func() (all []arrival) {
				rows, err := d.DB.Query(`SELECT id, concat('{"n":', n, '}') FROM arrived`)
				require.NoError(t, err)
				defer rows.Close()
				for rows.Next() {
					var one arrival
					require.NoError(t, rows.Scan(&one.id, &one.body))
					all = append(all, one)
				}
				require.NoError(t, rows.Err())
				return all
			},
		}.run(t, "db")
	}
}

func outboxReachesRabbitMQ(t *testing.T, d database) {
	example := filepath.Join(servers.Root(), "examples", "outbox")
	schema, err := os.ReadFile(filepath.Join(example, "outbox.sql"))
	require.NoError(t, err)
	d.Exec(string(schema))
	broker := rig.NewBroker(t, amqpURL)
	queue := broker.Queue("events", nil)
	hub := newHub(t, "")
	hub.Env = append(hub.Env, "SHOP_DB_URL="+d.URL, "SHOP_AMQP_URL="+amqpURL)
	hub.Args = []string{"--config", filepath.Join(example, "bitween.yaml")}
	startOnStore(t, hub)

	d.Exec(`INSERT INTO outbox (queue, aggregate, payload) SELECT $1, 'SO-1', jsonb_build_object('step', n, 'total', 19.90) FROM generate_series(1, 20) n`, queue)
	for i, message := range broker.Take(queue, 20) {
		require.Equal(t, fmt.Sprintf(`{"step":%d,"total":19.90}`, i+1), string(message.Body))
	}
	rig.Await(t, "the rows left", 0, func() int { return d.Count("outbox") })
	require.Contains(t, hub.CLI("source", "test", "shop-db"), "its query runs")
	require.Contains(t, hub.CLI("source", "discover", "shop-db"), "public.outbox")
}

func scheduleAndRunNow(t *testing.T, d database) {
	d.Exec(`INSERT INTO orders VALUES (1)`)
	yearly := fmt.Sprintf(`cursor: n, schedule: '0 0 1 %d *', timeZone: Asia/Amman`, (time.Now().Month()+5)%12+1)
	hub := startHub(t, d.config(yearly, ""))
	rig.Await(t, "the state", supervisor.Consuming, func() supervisor.EndpointState { return hub.Status("db").Endpoints[0].State })
	require.Zero(t, hub.Count(""))
	require.Zero(t, d.Count("pg_stat_activity WHERE datname = current_database() AND application_name LIKE '% sending'"), "a status needs no connection")
	asked := hub
	if hub.Database != "" {
		asked = newHub(t, "").OnPostgres(hub.Database, "other").Start()
	}
	require.Contains(t, asked.CLI("subscription", "run", "out"), "is polling")
	hub.AwaitCount("status=succeeded&gateway=receive:out", 1)

	hub.CLI("subscription", "pause", "out")
	rig.Await(t, "the answer while paused", 409, func() int { return hub.Call("POST /subscriptions/out/run", "").Status })
	d.Exec(`INSERT INTO orders VALUES (2)`)
	hub.Apply(d.config(`cursor: n, every: 1h`, "paused: false"))
	hub.AwaitCount("status=succeeded", 2)
	hub.AwaitReceived("db", 2)
	require.Equal(t, "receive", rig.Fetch[api.Overview](hub, "GET /overview", "").Gateways[0].Kind)
}

func databaseOutage(t *testing.T, d database) {
	var proxy *servers.Proxy
	d.URL, proxy = rig.Proxied(t, d.URL)
	hub := startHub(t, d.config(`cursor: n, every: 20ms`, ""))
	d.Exec(`INSERT INTO orders VALUES (1)`)
	hub.AwaitReceived("db", 1)
	d.Exec(`ALTER TABLE orders RENAME TO away`)
	require.Contains(t, hub.AwaitState("db", supervisor.Degraded).LastError.Message, `"orders" does not exist`)
	proxy.Cut()
	d.Exec(`ALTER TABLE away RENAME TO orders; ALTER TABLE orders ADD note TEXT; INSERT INTO orders VALUES (2)`)
	hub.AwaitCount("kind=document", 2)
	require.Empty(t, hub.Parked())
}

func rowsOfAStatementGoOn(t *testing.T, d database) {
	d.Exec(`INSERT INTO orders VALUES (7)`)
	broker := rig.NewBroker(t, amqpURL)
	queue := broker.Queue("out", nil)
	config := d.config(`cursor: n`, `next: publish, delivery: {adapter: bitween.sql, dataSource: db, settings: {statement: 'SELECT :n * 1.10 AS total'}}`) +
		fmt.Sprintf("  - {name: publish, informationType: order, map: '.rows[0]', delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}}\n", queue)
	startHub(t, strings.Replace(config, "dataSources:\n", fmt.Sprintf("dataSources:\n  - {name: shop, provider: rabbitmq, settings: {url: %q}}\n", amqpURL), 1))
	require.Equal(t, `{"total":7.70}`, string(broker.Take(queue, 1)[0].Body))
}
