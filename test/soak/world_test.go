package soak

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// world is the servers and the nodes. Only the test's own goroutine changes it.
type world struct {
	t        *testing.T
	binary   string
	rabbit   *servers.RabbitMQ
	postgres *servers.Postgres
	broker   *rig.Broker
	aws      *rig.SQS
	// The nodes reach each server through its proxy.
	toRabbit, toSQS, toPostgres *servers.Proxy
	rabbitURL, sqsURL           string

	in, out, sqsIn, sqsOut string
	nodes                  []*node
	metFullDisk            bool
	disk                   string
}

type node struct {
	*rig.Hub
	name              string
	restartAt, thawAt time.Time
	// address is also read by the load.
	address atomic.Pointer[string]
}

func newWorld(t *testing.T, binary string) *world {
	w := &world{t: t, binary: binary}
	var err error
	w.rabbit, err = servers.StartRabbitMQ(t.Context(), servers.RabbitMQOptions{})
	rig.RequireServer(t, err)
	t.Cleanup(w.rabbit.Stop)
	w.broker, w.aws = rig.NewBroker(t, w.rabbit.URL), rig.NewSQS(t, rig.StartSQS(t))
	w.in, w.out = w.broker.Queue("in", nil), w.broker.Queue("out", nil)
	w.sqsIn, w.sqsOut = w.aws.Queue("in", map[string]string{"VisibilityTimeout": "10"}), w.aws.Queue("out", nil)
	w.rabbitURL, w.toRabbit = rig.Proxied(t, w.rabbit.URL)
	w.sqsURL, w.toSQS = rig.Proxied(t, w.aws.URL)
	return w
}

// config takes what the faults change.
func (w *world) config(prefetch int, consumeOn string) string {
	return fmt.Sprintf(`{
"informationTypes": [{"name": "order", "promoted": {"n": ".n"}}],
"dataSources": [
  {"name": "shop", "provider": "rabbitmq", "consumeOn": %q, "settings": {"url": %q, "heartbeat": "2s", "prefetch": %d}},
  {"name": "aws", "provider": "sqs", "settings": {"region": %q, "endpointUrl": %q, "waitTime": "1s", "receivers": 4}}],
"busGateways": [
  {"name": "rabbitmq", "informationType": "order", "dataSource": "shop", "endpoint": %q},
  {"name": "sqs", "informationType": "order", "dataSource": "aws", "endpoint": %q, "dedupeKey": ".n"}],
"subscriptions": [
  {"name": "to-rabbitmq", "informationType": "order", "filter": "true", "map": "{n}",
   "delivery": {"adapter": "bitween.bus.rabbitmq", "dataSource": "shop", "settings": {"routingKey": %q}}},
  {"name": "to-sqs", "informationType": "order", "filter": ".n %% %d == 0", "map": "{n}",
   "delivery": {"adapter": "bitween.bus.sqs", "dataSource": "aws", "settings": {"queueUrl": %q}}}]}`,
		consumeOn, w.rabbitURL, prefetch, rig.Region, w.sqsURL, w.in, w.sqsIn, w.out, sqsOutEvery, w.sqsOut)
}

func (w *world) startCluster() {
	var err error
	w.postgres, err = servers.StartPostgres(w.t.Context())
	rig.RequireServer(w.t, err)
	w.t.Cleanup(w.postgres.Stop)
	var database string
	database, w.toPostgres = rig.Proxied(w.t, w.postgres.URL)
	for _, name := range []string{"a", "b", "c"} {
		w.nodes = append(w.nodes, &node{Hub: rig.NewHub(w.t, w.binary, "").OnPostgres(database, name), name: name})
	}
	w.start()
}

func (w *world) startOnSmallDisk(messages int) {
	w.disk = w.t.TempDir()
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dk", 64<<10+2*messages), "tmpfs", w.disk).CombinedOutput()
	if err != nil && os.Getenv("CI") == "" {
		w.t.Skipf("a disk that can fill has to be mounted, on Linux and as root: %s", output)
	}
	require.NoError(w.t, err, "%s", output)
	w.t.Cleanup(func() { _ = exec.Command("umount", "--lazy", w.disk).Run() })
	w.nodes = []*node{{Hub: rig.NewHub(w.t, w.binary, ""), name: "only"}}
	w.nodes[0].Args = []string{"--db", filepath.Join(w.disk, "bitween.db")}
	w.start()
}

func (w *world) start() {
	for _, n := range w.nodes {
		n.Start()
	}
	w.nodes[0].Apply(w.config(2000, "oneNode"))
	w.nodes[0].AwaitState("shop", supervisor.Connected)
	w.pass(faultInterval) // for the leases to spread
}

// pass lets time go by, and does what a service manager would: a node that has ended is started again.
func (w *world) pass(duration time.Duration) {
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		for _, n := range w.nodes {
			if time.Now().After(n.thawAt) {
				n.Thaw()
			}
			if n.Exited() && time.Now().After(n.restartAt) {
				n.Launch()
				n.restartAt = time.Now().Add(500 * time.Millisecond)
			}
			n.URL = n.Address()
			n.address.Store(new(n.URL))
		}
	}
}

var impatient = &http.Client{Timeout: 3 * time.Second}

// try posts to a node that may be in any state, and reports whether that succeeded.
func (n *node) try(path, body, idempotencyKey string) bool {
	request, err := http.NewRequest(http.MethodPost, *n.address.Load()+api.Prefix+path, strings.NewReader(body))
	if err != nil {
		return false
	}
	request.Header = http.Header{"Authorization": {"Bearer " + rig.Token}, "Idempotency-Key": {idempotencyKey}}
	response, err := impatient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode < http.StatusMultipleChoices
}

// mend undoes what the faults have left, and returns when every node answers.
func (w *world) mend() {
	for _, n := range w.nodes {
		n.restartAt, n.thawAt = time.Time{}, time.Time{}
	}
	w.pass(faultInterval)
	for _, n := range w.nodes {
		rig.Await(w.t, "node "+n.name+" answering", true, func() bool {
			w.pass(time.Millisecond)
			return n.try("/apply", w.config(2000, "oneNode"), "") && (w.postgres == nil || n.try("/nodes/"+n.name+"/enable", "", ""))
		})
	}
}

// drain waits until nothing is queued, in flight or owed, and has stayed so.
func (w *world) drain() {
	hub, deadline := w.nodes[0].Hub, time.Now().Add(10*time.Minute)
	for quiet := 0; quiet < 6; quiet++ {
		w.pass(time.Second)
		left := w.broker.Depth(w.in) + w.aws.Held(w.sqsIn) + hub.Count("status=pending")
		for _, source := range []string{"shop", "aws"} {
			if status := hub.Status(source); status.State != supervisor.Connected || status.Endpoints[0].InFlight > 0 {
				left++
			}
		}
		if left > 0 {
			quiet = -1
			require.True(w.t, time.Now().Before(deadline), "%d messages never finished:\n%s", left, hub.CLI("source", "status", "shop"))
		}
	}
}
