package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/test/rig"
)

func TestOrderHoldsAcrossRetriesRestartsAndNodes(t *testing.T) {
	t.Parallel()
	const count, keys = 1200, 12
	var mu sync.Mutex
	firstArrivals := map[int][]int{}
	rc := newReceiver(t, func(request int, w http.ResponseWriter, r received) {
		if request%9 == 0 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		var order struct{ N int }
		_ = json.Unmarshal([]byte(r.body), &order)
		mu.Lock()
		defer mu.Unlock()
		if key := order.N % keys; !slices.Contains(firstArrivals[key], order.N) {
			firstArrivals[key] = append(firstArrivals[key], order.N)
		}
	})
	r := relay{}.prepare(t)
	nodes := startTwo(t, r.config()+fmt.Sprintf(`
  - {name: ordered, informationType: order, filter: "true", orderBy: '.n %% %d', retryPolicy: quick, delivery: {adapter: bitween.http, settings: {url: %q}}}
retryPolicies: [{name: quick, rules: [{attempts: 100, delay: 5ms}]}]`, keys, rc.URL))
	r.broker.Publish(r.in, numbered(0, count)...)
	for i, node := range nodes {
		rig.Await(t, "progress", true, func() bool { return len(rc.all()) > (i+1)*count/3 })
		node.Kill()
		node.Start()
	}
	nodes[0].AwaitCount("subscription=ordered&status=succeeded", count)
	mu.Lock()
	defer mu.Unlock()
	for key, arrived := range firstArrivals {
		require.Len(t, arrived, count/keys)
		require.True(t, slices.IsSorted(arrived), "key %d: %v", key, arrived)
	}
}

func TestKeyWaitsForAHeadThatFailedForGood(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	hub := startHub(t, httpConfig("url: "+rc.URL, `orderBy: .key, map: 'if .bad then error("bad") else .n end'`))
	for _, body := range []string{`"key":"a","n":1,"bad":true`, `"key":"a","n":2`, `"key":"b","n":3,"bad":true`, `"key":"b","n":4`, `"key":"c","n":5`, `"n":6`} {
		hub.Post("order", "{"+body+"}")
	}
	hub.AwaitCount("status=succeeded", 2)
	a, b := hub.AwaitFirst("status=failed&property=n:1"), hub.AwaitFirst("status=failed&property=n:3")
	require.Equal(t, a.ID, hub.AwaitFirst("waiting=true&property=n:2").WaitsFor)
	require.EqualValues(t, 2, subscriptionStatus(hub).Waiting)

	second := hub.AwaitFirst("waiting=true&property=n:2")
	hub.CLI("exchange", "cancel", second.ID)
	hub.CLI("exchange", "retry", second.ID) // which must not let it jump the queue
	hub.CLI("exchange", "retry", a.ID)
	hub.AwaitCount("status=failed", 4)
	require.Equal(t, 2, hub.Count("waiting=true"))
	hub.Call("POST /exchanges/"+a.ID+"/retry", `{"n":1}`)
	hub.AwaitCount("status=succeeded", 4)
	hub.CLI("exchange", "dismiss", b.ID)
	hub.AwaitCount("status=succeeded", 5)
	var late []string
	for _, request := range rc.all()[2:] {
		late = append(late, request.body)
	}
	require.Equal(t, []string{"1", "2", "4"}, late)
}

func TestFIFOGroupsGiveTheOrderUnlessItIsTurnedOff(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	in, out := a.Queue("in.fifo", nil), a.Queue("out.fifo", nil)
	a.Send(in, bodies(25)...)
	hub := startHub(t, a.reading(in, oneReceiver)+fmt.Sprintf(`
subscriptions:
  - {name: by-source, informationType: order, filter: "true", paused: true}
  - {name: unordered, informationType: order, filter: "true", paused: true, orderBy: none}
  - name: by-destination
    informationType: order
    filter: "true"
    paused: true
    delivery: {adapter: bitween.bus.sqs, dataSource: aws, settings: {queueUrl: %q, groupId: '\(.n %% 2)'}}`, out))
	hub.AwaitCount("kind=document", 25)
	for subscription, waiting := range map[string]int{"by-source": 24, "unordered": 0, "by-destination": 23} {
		require.Equal(t, waiting, hub.Count("waiting=true&subscription="+subscription), subscription)
	}
	hub.CLI("subscription", "resume", "by-destination")
	last := map[string]int{"0": -2, "1": -1}
	for _, message := range a.Take(out, 25) {
		group := message.Attributes["MessageGroupId"]
		last[group] += 2
		require.Equal(t, fmt.Sprintf(`{"n":%d}`, last[group]), *message.Body)
	}
}
