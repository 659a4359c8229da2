package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/alerts"
	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

func TestBulkRetryTouchesOnlyWhatWasCounted(t *testing.T) {
	t.Parallel()
	const count = 3000
	r := relay{subscription: "map: error"}.prepare(t).start(t)
	hub := r.hub
	r.broker.Publish(r.in, numbered(0, count)...)
	hub.AwaitCount("needsAttention=true", count)
	hub.CLI("exchange", "retry", hub.AwaitFirst("status=failed&property=n:0").ID) // two failures, one chain
	hub.AwaitCount("status=failed", count+1)
	var job api.Job
	require.NoError(t, json.Unmarshal([]byte(hub.CLI("exchange", "retry", "--status", "failed", "--json")), &job))
	require.Equal(t, []any{"waiting", int64(count)}, []any{job.State, job.Count})
	r.broker.Publish(r.in, numbered(count, count+1)...)
	hub.AwaitCount("needsAttention=true", count+1)

	r.subscription = ""
	hub.Write("bitween.yaml", r.config())
	hub.Apply(r.config())
	require.Contains(t, hub.CLI("job", "start", job.ID, "--trial", "5"), "succeeded=5")
	require.Equal(t, 5, r.broker.Depth(r.out))
	hub.Call("POST /jobs/"+job.ID+"/start", "")
	rig.Await(t, "progress", true, func() bool { return r.broker.Depth(r.out) > 5 })
	hub.Kill()
	hub.Start().AwaitCount("status=succeeded", count)
	job = rig.Fetch[api.Job](hub, "GET /jobs/"+job.ID, "")
	require.Equal(t, []any{"finished", map[exchange.Status]int64{exchange.Succeeded: count}}, []any{job.State, job.Results})
	require.Equal(t, 1, hub.Count("needsAttention=true"))

	replay := rig.Fetch[api.Job](hub, "POST /jobs?action=replay&subscription=out", "")
	hub.CLI("job", "start", replay.ID, "--trial", "2")
	hub.CLI("job", "cancel", replay.ID)
	require.Equal(t, http.StatusConflict, hub.Call("POST /jobs/"+replay.ID+"/start", "").Status)
	hub.CLI("exchange", "dismiss", "--yes")
	require.Equal(t, []int{count + 2, 0}, []int{hub.Count("status=succeeded"), len(concerns(hub))})
}

func TestBulkRetryGoesPastADeadDestinationAndRoutesDocumentsAgain(t *testing.T) {
	t.Parallel()
	dead, alive := newReceiver(t, nil), newReceiver(t, nil)
	dead.Close()
	const config = `
informationTypes: [{name: order}]
subscriptions:
  - {name: dead, informationType: order, filter: %s, map: %s, delivery: {adapter: bitween.http, settings: {url: %q}}}
  - {name: alive, informationType: order, filter: %[1]s, map: %[2]s, delivery: {adapter: bitween.http, settings: {url: %[4]q}}}`
	hub := startHub(t, fmt.Sprintf(config, ". > 0", "error", dead.URL, alive.URL))
	for n := range 50 {
		hub.Post("order", fmt.Sprint(n))
	}
	hub.AwaitCount("status=failed", 98)
	hub.Apply(fmt.Sprintf(config, ". >= 0", ".", dead.URL, alive.URL))
	require.Regexp(t, `State +finished\nCount +98\n`, hub.CLI("exchange", "retry", "--yes"))
	hub.CLI("exchange", "retry", "--status", "unrouted", "--yes")
	hub.AwaitCount("status=succeeded", 50)
}

func TestRetentionKeepsWhatIsOwedOrNeedsAttention(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes: [{name: order, retention: 1s, promoted: {n: .n}}, {name: label}]
subscriptions:
  - {name: out, informationType: order, filter: "true", map: 'if .n == "bad" then error else . end', publishAs: label}
  - {name: held, informationType: label, filter: .n == "owed", paused: true}`)
	for _, n := range []string{"done", "bad", "owed"} {
		hub.Post("order", fmt.Sprintf(`{"n":%q}`, n), "Idempotency-Key", n)
	}
	hub.Post("label", `{}`)
	hub.AwaitCount("property=n:done", 0)
	hub.AwaitCount("", 7) // bad has two exchanges, owed four, and the label one
	require.True(t, hub.Post("order", `{"n":"done"}`, "Idempotency-Key", "done").Duplicate, "its key stays")

	hub.CLI("exchange", "dismiss", concerns(hub)[0].ID)
	hub.CLI("subscription", "resume", "held")
	hub.AwaitCount("", 1)
}

func TestAlertsAreGroupedAndAFailingOneRaisesNoOther(t *testing.T) {
	t.Parallel()
	pager, dead := newReceiver(t, nil), newReceiver(t, nil)
	dead.Close()
	url, proxy := rig.Proxied(t, amqpURL)
	hub := startHub(t, httpConfig("url: "+dead.URL, "")+fmt.Sprintf("\ndataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]", url))
	for range 20 {
		hub.Post("order", `{`)
		hub.Post("order", `{}`)
	}
	hub.Apply(fmt.Sprintf(`subscriptions:
  - {name: page, informationType: bitween.alert, filter: "true", delivery: {adapter: bitween.http, settings: {url: %q}}}
  - {name: broken, informationType: bitween.alert, filter: "true", map: error}`, pager.URL))
	proxy.Close()
	summaries := func() (all []string) {
		for _, request := range pager.all() {
			var alert alerts.Alert
			require.NoError(t, json.Unmarshal([]byte(request.body), &alert))
			all = append(all, alert.Summary)
		}
		return all
	}
	rig.Await(t, "alerts", 3, func() int { return len(summaries()) })
	hub.Apply(fmt.Sprintf("dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]", amqpURL))
	time.Sleep(62 * time.Second) // past the spacing of alerts of one kind
	require.ElementsMatch(t, []string{"Needs attention (20): the bus", "Destination down, work held: out", "Data source down: shop", "Data source back: shop"}, summaries())
	require.Equal(t, 4, hub.Count("subscription=broken&needsAttention=true"))
}
