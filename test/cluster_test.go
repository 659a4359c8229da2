package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/secret"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// newDatabase is for the tests that need PostgreSQL; the run of the suite on it has them.
func newDatabase(t *testing.T) string {
	if postgresURL == "" {
		t.Skip("runs with BITWEEN_TEST_STORE=postgres")
	}
	t.Parallel()
	return rig.NewDatabase(t, postgresURL)
}

// startNodes starts them all at once, named a, b and so on.
func startNodes(t *testing.T, database, config string, count int) []*rig.Hub {
	nodes := make([]*rig.Hub, count)
	for i := range nodes {
		nodes[i] = newHub(t, config).OnPostgres(database, string(rune('a'+i))).Launch()
	}
	for _, node := range nodes {
		node.AwaitListening()
	}
	return nodes
}

func listNodes(hub *rig.Hub) []api.Node {
	return rig.Fetch[api.List[api.Node]](hub, "GET /nodes", "").Items
}

// holderFirst orders two nodes, once both agree on which holds the data source.
func holderFirst(t *testing.T, nodes []*rig.Hub) (holder, other *rig.Hub) {
	name := nodes[0].AwaitState("shop", supervisor.Connected).Node
	require.Equal(t, name, nodes[1].AwaitState("shop", supervisor.Connected).Node)
	return nodes[name[0]-'a'], nodes['b'-name[0]]
}

func TestNodesDeliverEachMessageOnce(t *testing.T) {
	for _, consumeOn := range []string{"oneNode", "everyNode"} {
		t.Run(consumeOn, func(t *testing.T) {
			database := newDatabase(t)
			r := relay{source: "consumeOn: " + consumeOn, settings: "prefetch: 20"}.prepare(t)
			nodes := startNodes(t, database, r.config(), 2)
			if r.hub = nodes[0]; consumeOn == "everyNode" {
				rig.Await(t, "the consuming nodes", "a,b", func() string { return r.hub.Status("shop").Node })
			}
			for some := range slices.Chunk(numbered(0, 1000), 10) {
				r.broker.Publish(r.in, slices.Concat(some, some[:1], some)...)
			}
			require.Zero(t, r.requireEachOnce(t, 1000))
			for _, node := range nodes {
				node.AwaitReceived("shop", 2100)
			}
			require.Empty(t, r.hub.Parked())
		})
	}
}

func TestLeasesSpreadAndFollowDisabling(t *testing.T) {
	database, config := newDatabase(t), "dataSources:\n"
	for i := range 6 {
		config += fmt.Sprintf("  - {name: s%d, provider: rabbitmq, settings: {url: %q}}\n", i, amqpURL)
	}
	nodes := startNodes(t, database, config, 3)
	awaitLeases := func(want string) {
		rig.Await(t, "the leases of each node", want, func() (counts string) {
			for _, node := range listNodes(nodes[2]) {
				counts += fmt.Sprint(len(node.DataSources))
			}
			return counts
		})
	}
	awaitLeases("222")
	nodes[1].CLI("node", "disable", "a")
	awaitLeases("033")
	require.Regexp(t, `a +running +false`, nodes[0].CLI("node", "list"))

	// A disabled node takes posts, and others deliver them.
	nodes[1].Apply(`{informationTypes: [{name: order}], subscriptions: [{name: out, informationType: order, filter: "true"}]}`)
	nodes[1].Freeze()
	nodes[2].Freeze()
	nodes[0].Post("order", `{}`)
	time.Sleep(time.Second)
	require.Equal(t, 1, nodes[0].Count("status=pending"))
	nodes[1].Thaw()
	nodes[2].Thaw()
	nodes[0].AwaitCount("status=succeeded", 1)

	nodes[1].CLI("node", "enable", "a")
	awaitLeases("222")
	require.Equal(t, http.StatusNotFound, nodes[0].Call("POST /nodes/z/disable", "").Status)
}

func TestAnotherNodeTakesOver(t *testing.T) {
	for name, fault := range map[string]func(*rig.Hub){
		"kill -9": (*rig.Hub).Kill, "a clean stop": func(h *rig.Hub) { h.Terminate() }, "a freeze": (*rig.Hub).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			const count = 8000
			database := newDatabase(t)
			r := relay{}.prepare(t)
			holder, other := holderFirst(t, startNodes(t, database, r.config(), 2))
			r.hub = other
			r.broker.Publish(r.in, numbered(0, count/2)...)
			fault(holder)
			r.broker.Publish(r.in, numbered(count/2, count)...)
			rig.Await(t, "the number of nodes", 1, func() int { return len(listNodes(other)) })
			if holder.Thaw(); !holder.Exited() {
				rig.Await(t, "the number of nodes", 2, func() int { return len(listNodes(other)) })
				require.Contains(t, holder.Log(), "took this one for dead")
			}
			r.requireEachOnce(t, count)
			require.Equal(t, count, other.Count("kind=delivery"))
		})
	}
}

func TestIdleNodeTakesFromAnothersBacklog(t *testing.T) {
	database, flowing := newDatabase(t), make(chan struct{})
	rc := newReceiver(t, func(int, http.ResponseWriter, received) { <-flowing })
	nodes := startNodes(t, database, httpConfig("url: "+rc.URL, ""), 2)
	for range 400 {
		nodes[0].Post("order", `{}`)
	}
	rig.Await(t, "requests at once: 32 from each node", 64, func() int { return len(rc.all()) })
	close(flowing)
	nodes[1].AwaitCount("status=succeeded", 400)
	require.Len(t, rc.all(), 400)
}

func TestNodesShareOneConfiguration(t *testing.T) {
	database := newDatabase(t)
	r := relay{}.prepare(t)
	nodes := startNodes(t, database, r.config(), 2)
	for round := range 10 {
		statuses := make([]int, 2)
		var both sync.WaitGroup
		for i, node := range nodes {
			both.Go(func() {
				statuses[i] = node.Call(fmt.Sprintf("PUT /bus-gateways/g%d-%d", round, i), fmt.Sprintf(`{"informationType":"order","dataSource":"shop","endpoint":"q%d","paused":true}`, round)).Status
			})
		}
		both.Wait()
		require.ElementsMatch(t, []int{201, 422}, statuses, "one endpoint has one gateway")
	}
	rig.Await(t, "both exports being the same", true, func() bool { return nodes[0].Call("GET /export", "").Body == nodes[1].Call("GET /export", "").Body })

	require.Equal(t, "a", rig.Fetch[api.Discovered](nodes[0], "GET /data-sources/shop/discover", "").Node)
	require.Equal(t, "b", rig.Fetch[api.Discovered](nodes[0], "GET /data-sources/shop/discover?node=b", "").Node)
	unsaved := fmt.Sprintf(`{"provider":"rabbitmq","settings":{"url":%q,"prefetch":%%d}}`, strings.ReplaceAll(amqpURL, "%", "%%"))
	tested := rig.Fetch[api.Tested](nodes[0], "POST /data-sources/new/test?node=b", fmt.Sprintf(unsaved, 1))
	require.Equal(t, []any{true, "b"}, []any{tested.OK, tested.Node})
	require.Equal(t, http.StatusUnprocessableEntity, nodes[0].Call("POST /data-sources/new/test?node=b", fmt.Sprintf(unsaved, 0)).Status)
	require.Equal(t, http.StatusNotFound, nodes[0].Call("POST /data-sources/shop/test?node=z", "").Status)
}

func TestNodeWithTheWrongKeyRefusesToStart(t *testing.T) {
	node := startNodes(t, newDatabase(t), "", 1)[0]
	for _, key := range []string{secret.NewKey(), ""} {
		node.Env = append(node.Env, "BITWEEN_SECRET_KEY="+key)
		output, err := node.Run("serve")
		require.Error(t, err)
		require.Contains(t, output, "set BITWEEN_SECRET_KEY")
	}
	require.Len(t, listNodes(node), 1)
	output, _ := node.Run("serve", "--db", "postgresq://u:s3cret@localhost/db")
	require.NotContains(t, output+node.Log(), "s3cret")
}

func TestCommitWhoseReplyIsLostIsStoredOnce(t *testing.T) {
	database, proxy := rig.Proxied(t, newDatabase(t))
	r := relay{source: "dedupeWindow: 0"}.prepare(t)
	r.hub = startNodes(t, database, r.config(), 1)[0]
	proxy.LoseReplyTo(`{"n":0}`, "COMMIT")
	r.broker.Publish(r.in, numbered(0, 1)...)
	r.hub.AwaitCount("status=succeeded", 1)
	require.True(t, proxy.ReplyLost())

	proxy.LoseReplyTo(`{"messageId"`, "COMMIT")
	r.broker.Publish(r.in, numbered(1, 2)...)
	require.Zero(t, r.requireEachOnce(t, 2))
	require.True(t, proxy.ReplyLost())
}

func TestBehindPgBouncer(t *testing.T) {
	database := newDatabase(t)
	through := func(mode string) string {
		pooled, stop, err := servers.StartPgBouncer(t.Context(), database, mode)
		rig.RequireServer(t, err)
		t.Cleanup(stop)
		return pooled
	}
	r := relay{}.prepare(t)
	holder, other := holderFirst(t, startNodes(t, through("transaction"), r.config(), 2))
	r.broker.Publish(r.in, numbered(0, 2000)...)
	holder.Kill()
	r.hub = other
	r.requireEachOnce(t, 2000)

	output, err := other.Run("serve", "--db", through("statement"))
	require.Error(t, err)
	require.Contains(t, output, "statement pooling")
}

func TestCopyMovesAnInstallationWhole(t *testing.T) {
	database := newDatabase(t)
	r := relay{}.prepare(t)
	r.hub = newHub(t, r.config()).Start()
	r.hub.Apply(`
busGateways: [{name: bus, informationType: order, paused: true, routes: [{subscription: out}]}]
subscriptions: [{name: broken, informationType: order, filter: .n == 1, map: error}]`)
	r.broker.Publish(r.in, append(numbered(0, 50), rig.Message("id-0", ""), rig.Message("empty", ""))...)
	r.hub.Post("order", `{"n":50}`)
	r.hub.AwaitReceived("shop", 52)
	r.hub.AwaitCount("status=pending", 1)
	everything := func(hub *rig.Hub) []any {
		return []any{hub.Exchanges(""), hub.Parked(), hub.CLI("export"), hub.Call("GET /exchanges/"+hub.AwaitFirst("status=succeeded").ID+"/response", "").Body}
	}
	before := everything(r.hub)

	output, err := r.hub.Run("copy", "bitween.db", database)
	require.Error(t, err)
	require.Contains(t, output, "another Bitween process is using it")
	r.hub.Terminate()
	require.Contains(t, r.hub.CLI("copy", "bitween.db", database), "100%")
	output, err = r.hub.Run("copy", "bitween.db", database)
	require.Error(t, err)
	require.Contains(t, output, "the destination is in use")

	key, err := os.ReadFile(filepath.Join(r.hub.Dir, "bitween.db.key"))
	require.NoError(t, err)
	node := newHub(t, "").OnPostgres(database, "a")
	node.Env = append(node.Env, "BITWEEN_SECRET_KEY="+string(key))
	require.Equal(t, before, everything(node.Start()))
	r.broker.Publish(r.in, numbered(0, 50)...)
	node.AwaitReceived("shop", 50)
	node.CLI("gateway", "resume", "bus")
	node.AwaitCount("status=succeeded", 51)
	r.broker.Take(r.out, 51)
}

func TestConnectionThatGoesSilentWithinATransactionStallsNothing(t *testing.T) {
	database, proxy := rig.Proxied(t, newDatabase(t))
	r := relay{}.prepare(t)
	r.broker.Publish(r.in, numbered(0, 1)...)
	proxy.SilenceAfter("DELETE 1") // of its row of work, which is then locked
	r.hub = startNodes(t, database, r.config(), 1)[0]
	r.broker.AwaitDepth(r.out, 1)
	r.broker.Publish(r.in, numbered(1, 100)...)
	require.Zero(t, r.requireEachOnce(t, 100))
	require.Contains(t, r.hub.Log(), "cannot record deliveries")
}
