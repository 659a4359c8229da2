package test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

func concerns(hub *rig.Hub) []api.Concern {
	return rig.Fetch[api.List[api.Concern]](hub, "GET /attention", "").Items
}

func subscriptionStatus(hub *rig.Hub) api.SubscriptionStatus {
	return rig.Fetch[api.SubscriptionStatus](hub, "GET /subscriptions/out/status", "")
}

func TestRetryPolicyRules(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, r received) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "3600")
		}
		w.WriteHeader(status)
		fmt.Fprint(w, r.body)
	})
	hub := startHub(t, httpConfig(`url: '`+rc.URL+`/\(.n)'`, "retryPolicy: mixed")+`
retryPolicies:
  - name: mixed
    rules:
      - {when: .status == 404, attempts: 1}
      - {when: '.body | fromjson | .locked', attempts: 3, delay: [1ms, 5ms]}
      - {when: .kind == "refused", attempts: 4, delay: {initial: 1ms, factor: 10, max: 50ms}}`)
	for body, attempts := range map[string]int{`{"n":404}`: 1, `{"n":409,"locked":true}`: 3, `{"n":500}`: 4, `{"n":400}`: 1} {
		document := hub.Post("order", body)
		require.Equal(t, attempts, hub.AwaitFirst("needsAttention=true&document="+document.ID).Attempt, body)
	}
	require.Equal(t, "Rule      rules[2]\nAttempts  4\nDelays    1ms; 10ms; 50ms\n", hub.CLI("policy", "preview", "mixed", "--status", "503"))
	require.Contains(t, hub.CLI("policy", "preview", "mixed", "--status", "400"), "none matches")

	hub.Post("order", `{"n":429}`)
	scheduled := hub.AwaitFirst("scheduled=true")
	require.WithinDuration(t, time.Now().Add(time.Hour), scheduled.DueAt, time.Minute)
	hub.CLI("exchange", "retry", scheduled.ID)
	hub.AwaitCount("status=failed&property=n:429", 2)
	hub.CLI("exchange", "cancel", hub.AwaitFirst("scheduled=true").ID)
	require.Equal(t, exchange.Cancelled, concerns(hub)[0].Exchange.Failure.Kind)
	require.Zero(t, hub.Count("status=pending"))
}

func TestWhatNeedsAttentionUntilItIsDealtWith(t *testing.T) {
	t.Parallel()
	r := relay{gateway: "flagUnrouted: true", subscription: "map: '.n + 1'"}.prepare(t)
	routed := r.config()
	hub := startHub(t, strings.Replace(routed, "{subscription: out}", "{subscription: out, when: .n != 0}", 1))
	r.broker.Publish(r.in, rig.Message("a", `{"n":"x"}`), rig.Message("a", `other`), rig.Message("b", `{`), rig.Message("c", `{"n":0}`), rig.Message("d", `{"n":1}`))
	rig.Await(t, "concerns", 4, func() int { return len(concerns(hub)) })
	require.Regexp(t, `(?s)unrouted.*invalid.*parked.*failed`, hub.CLI("attention"))

	hub.Apply(routed)
	unrouted, invalid := hub.AwaitFirst("status=unrouted"), hub.AwaitFirst("status=invalid")
	again := rig.Fetch[api.Exchange](hub, "POST /exchanges/"+unrouted.ID+"/retry", "")
	require.Equal(t, []any{exchange.Routed, unrouted.ID, unrouted.ID}, []any{again.Status, again.RetryOf, again.Journey})
	require.Equal(t, http.StatusConflict, hub.Call("POST /exchanges/"+unrouted.ID+"/retry", "").Status)
	hub.CLI("exchange", "retry", invalid.ID, "--input", hub.Write("mended.json", `{"n":2}`))
	edited := rig.Fetch[api.Exchange](hub, "POST /exchanges/"+hub.AwaitFirst("status=failed").ID+"/retry", `{"n":3}`)
	hub.CLI("exchange", "dismiss", hub.Parked()[0].ID)

	var outputs []string
	for _, message := range r.broker.Take(r.out, 4) {
		outputs = append(outputs, string(message.Body))
	}
	require.ElementsMatch(t, []string{"1", "2", "3", "4"}, outputs)
	require.Empty(t, concerns(hub))
	require.Equal(t, []string{`{"n":3}`, `{"n":"x"}`, `{`}, []string{
		hub.Call("GET /exchanges/"+edited.ID+"/input", "").Body, hub.Call("GET /exchanges/"+edited.RetryOf+"/input", "").Body, hub.Call("GET /exchanges/"+invalid.ID+"/input", "").Body,
	})
}

func TestDestinationThatIsDownBurnsNoAttempts(t *testing.T) {
	t.Parallel()
	const count = 600
	var up atomic.Bool
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	hub := startHub(t, httpConfig("url: "+rc.URL, "retryPolicy: brief, paused: true")+"\nretryPolicies: [{name: brief, rules: [{attempts: 2, delay: 100ms}]}]")
	for range count {
		hub.Post("order", `{}`)
	}
	require.Equal(t, api.SubscriptionStatus{State: "paused", Pending: count}, subscriptionStatus(hub))
	hub.CLI("subscription", "resume", "out")
	rig.Await(t, "the state", "held", func() string { return subscriptionStatus(hub).State })
	time.Sleep(4 * time.Second)
	require.Less(t, len(rc.all()), 50, "it only probes")
	require.Contains(t, hub.CLI("subscription", "status", "out"), "503")

	up.Store(true)
	hub.AwaitCount("status=succeeded", count)
	require.Less(t, hub.Count("status=failed"), 5)
	require.Equal(t, api.SubscriptionStatus{State: "running"}, subscriptionStatus(hub))
}

// startTwo gives two nodes on PostgreSQL, and the one hub twice on SQLite.
func startTwo(t *testing.T, config string) []*rig.Hub {
	if postgresURL == "" {
		hub := startHub(t, config)
		return []*rig.Hub{hub, hub}
	}
	nodes := startNodes(t, rig.NewDatabase(t, postgresURL), config, 2)
	time.Sleep(time.Second) // for each to see the other
	return nodes
}

func TestConcurrencyAndRateHoldAcrossNodes(t *testing.T) {
	t.Parallel()
	var now, most atomic.Int64
	rc := newReceiver(t, func(int, http.ResponseWriter, received) {
		most.Store(max(most.Load(), now.Add(1)))
		time.Sleep(20 * time.Millisecond)
		now.Add(-1)
	})
	nodes := startTwo(t, httpConfig("url: "+rc.URL, "concurrency: 2"))
	post := func() {
		for i := range 40 {
			nodes[i%2].Post("order", `{}`)
		}
	}
	post()
	nodes[0].AwaitCount("status=succeeded", 40)
	require.LessOrEqual(t, most.Load(), int64(2))

	for _, node := range nodes {
		node.Apply(httpConfig("url: "+rc.URL, "rateLimit: 20/s"))
	}
	start := time.Now()
	post()
	nodes[0].AwaitCount("status=succeeded", 80)
	require.Greater(t, time.Since(start), 1800*time.Millisecond)
}

func TestRunOfBadMessagesDoesNotPassForAnOutage(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, r received) {
		if r.body == "0" {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	hub := startHub(t, httpConfig("url: "+rc.URL, "concurrency: 1, paused: true"))
	for _, body := range slices.Concat(slices.Repeat([]string{"0"}, 40), []string{"1", "2", "3"}) {
		hub.Post("order", body)
	}
	hub.CLI("subscription", "resume", "out")
	hub.AwaitCount("status=succeeded", 3)
}

func TestHoldHonoursRetryAfterUnderARateLimit(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	hub := startHub(t, httpConfig("url: "+rc.URL, "rateLimit: 20/s, concurrency: 1"))
	for range 10 {
		hub.Post("order", `{}`)
	}
	rig.Await(t, "the state", "held", func() string { return subscriptionStatus(hub).State })
	time.Sleep(2 * time.Second)
	require.Len(t, rc.all(), 5)
}
