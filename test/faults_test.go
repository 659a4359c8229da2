package test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

func TestKillNineLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	const count = 40_000
	r := relay{}.prepare(t)
	r.broker.Publish(r.in, numbered(0, count)...)
	r.start(t)
	for _, delivered := range []int{1, 5000, 12_000, 20_000, 28_000} {
		rig.Await(t, "progress", true, func() bool { return r.broker.Depth(r.out) >= delivered })
		r.hub.Kill()
		r.hub.Start()
	}
	t.Log("repeats:", r.requireEachOnce(t, count))
	require.Empty(t, r.hub.Parked())
}

func TestSIGTERMUnderLoadRepeatsNothing(t *testing.T) {
	t.Parallel()
	const count = 10_000
	r := relay{}.prepare(t)
	r.broker.Publish(r.in, numbered(0, count)...)
	r.start(t).hub.AwaitFirst("status=succeeded")
	require.Zero(t, r.hub.Terminate())
	r.hub.Start()
	require.Zero(t, r.requireEachOnce(t, count))
}

// blockStore keeps the hub from storing messages by taking a lock, as another program could.
func blockStore(t *testing.T, hub *rig.Hub) (release func()) {
	driver, address, lock := "sqlite", "file:"+filepath.Join(hub.Dir, "bitween.db")+"?_txlock=immediate&_pragma=busy_timeout(30000)", `SELECT 1`
	if hub.Database != "" {
		driver, address, lock = "pgx", hub.Database, `LOCK TABLE documents IN EXCLUSIVE MODE`
	}
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	tx, err := db.Begin()
	require.NoError(t, err)
	_, err = tx.Exec(lock)
	require.NoError(t, err)
	return func() {
		require.NoError(t, tx.Rollback())
		require.NoError(t, db.Close())
	}
}

func awaitHolding(t *testing.T, hub *rig.Hub, dataSource string) {
	t.Helper()
	rig.Await(t, "the endpoint's state", supervisor.Holding, func() supervisor.EndpointState { return hub.Status(dataSource).Endpoints[0].State })
}

func TestQuorumQueueLosesNothingWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	r := relay{queueArguments: quorum}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, numbered(0, 100)...)
	awaitHolding(t, r.hub, "shop")
	require.Equal(t, 503, r.hub.Call("POST /bus/order", `{}`).Status)
	time.Sleep(60 * time.Second)
	release()

	require.Zero(t, r.requireEachOnce(t, 100))
	for _, document := range r.hub.Exchanges("kind=document") {
		require.NotContains(t, document.Headers, "x-delivery-count", "none was redelivered")
	}
}

func TestCommitThatOutlastsItsConnectionIsStoredOnce(t *testing.T) {
	t.Parallel()
	url, proxy := rig.Proxied(t, amqpURL)
	r := relay{url: url}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, numbered(0, 1)...)
	awaitHolding(t, r.hub, "shop")
	proxy.Cut()
	rig.Await(t, "reconnects", 1, func() int { return r.hub.Status("shop").Reconnects })
	r.broker.Publish(r.in, numbered(1, 3)...)
	release()

	require.Zero(t, r.requireEachOnce(t, 3))
	r.hub.AwaitReceived("shop", 4)
	status := r.hub.AwaitState("shop", supervisor.Connected)
	require.EqualValues(t, 1, status.Endpoints[0].Duplicates)
	require.NotContains(t, r.hub.Log(), "unknown delivery tag")
}

func TestSilentConnectionIsNoticed(t *testing.T) {
	t.Parallel()
	url, proxy := rig.Proxied(t, amqpURL)
	r := relay{url: url, settings: `heartbeat: 2s`}.prepare(t).start(t)
	r.broker.Publish(r.in, numbered(0, 10)...)
	r.hub.AwaitCount("status=succeeded", 10)
	proxy.Silence()
	r.broker.Publish(r.in, numbered(10, 20)...)
	r.requireEachOnce(t, 20)
	require.Contains(t, r.hub.Log(), "has been silent for 4s")
}

func TestLargeBacklogStaysBoundedAcrossReconnects(t *testing.T) {
	t.Parallel()
	const count, prefetch = 5000, 100
	url, proxy := rig.Proxied(t, amqpURL)
	r := relay{url: url, gateway: fmt.Sprintf(`settings: {prefetch: %d}`, prefetch)}.prepare(t).start(t)
	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, numbered(0, count)...)
	r.broker.AwaitDepth(r.in, count-prefetch)
	for cuts := 1; cuts <= 3; cuts++ {
		proxy.Cut()
		rig.Await(t, "reconnects", cuts, func() int { return r.hub.Status("shop").Reconnects })
		require.LessOrEqual(t, r.hub.Status("shop").Endpoints[0].InFlight, int64(prefetch))
		require.GreaterOrEqual(t, r.broker.Depth(r.in), count-prefetch)
	}
	release()
	r.requireEachOnce(t, count)
}

func TestBrokerRestart(t *testing.T) {
	t.Parallel()
	server, broker := privateBroker(t, servers.RabbitMQOptions{})
	r := relay{broker: broker}.prepare(t).start(t)
	r.hub.Apply(`busGateways: [{name: bus, informationType: order, routes: [{subscription: out}]}]`)
	broker.Publish(r.in, numbered(0, 1)...)
	r.hub.AwaitCount("status=succeeded", 1)
	overAMQP10 := amqp10Relay{relay: relay{broker: broker}}.prepare(t).start(t).passes(t, 0, 1)

	require.NoError(t, server.Halt())
	r.hub.AwaitState("shop", supervisor.Disconnected)
	overAMQP10.hub.AwaitState("shop", supervisor.Disconnected)
	r.hub.Post("order", `{"n":1}`)
	r.hub.AwaitFirst("status=failed")
	require.NoError(t, server.Start(t.Context()))
	broker.Publish(r.in, numbered(2, 3)...)

	r.requireEachOnce(t, 3)
	require.Equal(t, 1, r.hub.AwaitState("shop", supervisor.Connected).Reconnects)
	overAMQP10.passes(t, 1, 2).requireEachOnce(t, 2)
}

func TestMemoryAlarmBlocksOnlySending(t *testing.T) {
	t.Parallel()
	const count = 300
	server, broker := privateBroker(t, servers.RabbitMQOptions{})
	// Enough bytes to fill the socket, so that writing itself blocks.
	r := relay{broker: broker, settings: `heartbeat: 2s`, subscription: `map: '{n, padding: ("x" * 100000)}'`}.prepare(t)
	broker.Publish(r.in, numbered(0, count)...)
	control(t, server, "set_vm_memory_high_watermark", "0")
	r.start(t)

	require.Contains(t, r.hub.AwaitState("shop", supervisor.Blocked).LastError.Message, "memory")
	r.hub.AwaitReceived("shop", count)
	time.Sleep(5 * time.Second) // past the heartbeat's limit
	require.Equal(t, supervisor.Blocked, r.hub.Status("shop").State)
	require.Zero(t, r.hub.Count("status=failed"))
	require.Zero(t, r.hub.Terminate(), "it drained by itself")

	// Moving to another broker frees the sends that wait for this one.
	r.hub.Start().AwaitState("shop", supervisor.Blocked)
	healthy := rig.NewBroker(t, amqpURL)
	r.url = amqpURL
	healthy.Declare(r.out, nil)
	r.hub.Apply(r.config())
	r.hub.AwaitCount("status=succeeded", count)
	healthy.Take(r.out, count)
	control(t, server, "set_vm_memory_high_watermark", "0.6")
}
