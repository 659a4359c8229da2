package test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/spec"
	"bitween/test/rig"
)

func TestOverviewAndStatsCountTheTraffic(t *testing.T) {
	t.Parallel()
	r := relay{subscription: `map: 'if .n == 0 then error else . end'`}.prepare(t).start(t)
	r.hub.Apply(`subscriptions: [{name: later, informationType: order, filter: .n < 3, paused: true, delivery: {adapter: bitween.http, settings: {url: "https://u:s3cret@ledger.example/x?k=s3cret"}}}]`)
	r.broker.Publish(r.in, append(numbered(0, 30), numbered(0, 2)...)...)
	rig.Await(t, "the counts", [4]int64{30, 2, 29, 1}, func() (sum [4]int64) {
		for _, p := range rig.Fetch[api.Stats](r.hub, "GET /stats", "").Points {
			sum = [4]int64{sum[0] + p.Accepted, sum[1] + p.Duplicates, sum[2] + p.Delivered, sum[3] + p.Failed}
		}
		return sum
	})
	var week int64
	for _, p := range rig.Fetch[api.Stats](r.hub, "GET /stats?range=7d", "").Points {
		week += p.Delivered
		require.Equal(t, p.Delivered > 0, p.LatencyP99 > 0)
	}
	require.EqualValues(t, 29, week)

	o := rig.Fetch[api.Overview](r.hub, "GET /overview", "")
	require.Equal(t, []any{int64(3), int64(1), []string{"later", "out"}, "running"}, []any{o.Pending, o.NeedsAttention, o.Gateways[0].Subscriptions, o.Gateways[0].State})
	require.Equal(t, []string{"paused", "ledger.example", r.out}, []string{o.Subscriptions[0].State, o.Subscriptions[0].Destination, o.Subscriptions[1].Destination})
	require.Positive(t, o.Gateways[0].Rate)
	require.Regexp(t, `(?s)Pending +3\nNeeds attention +1\n.*rabbitmq +connected.*\nlater +paused +0 +0 +3 +2\d{3}-`, r.hub.CLI("status"))
}

func TestAMistypedNameDoesNotPassForAMissingOrder(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes: [{name: order, promoted: {number: .id}}]
subscriptions: [{name: erp, informationType: order, filter: "true", map: error}]`)
	hub.Post("order", `{"id": "SO-1"}`)
	hub.Post("order", `{"id": "SO-2"}`)
	hub.AwaitCount("needsAttention=true", 2)
	require.Contains(t, hub.CLI("exchange", "list", "-p", "orderId:SO-1"), `No promoted property is named "orderId". The hub has: number.`)
	require.Contains(t, hub.CLI("exchange", "retry", "--subscription", "epr", "--yes"), `No subscription is named "epr". The hub has: erp.`)
	require.Contains(t, hub.CLI("exchange", "count", "--type", "oder"), `No information type is named "oder".`)
	missing := hub.CLI("exchange", "list", "-p", "number:SO-3", "--subscription", "erp", "--type", "order")
	require.NotContains(t, missing, "is named")
	require.Contains(t, missing, "bitween attention")
	require.Contains(t, hub.CLI("attention", "--limit", "1"), "2 need attention in all.")
	require.NotContains(t, hub.CLI("exchange", "dismiss", "--subscription", "erp", "--yes"), "\r", "a progress bar is for a terminal")
}

func TestOneBoxFindsByAnyValue(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes: [{name: order, promoted: {id: .id, city: .city}}]
subscriptions: [{name: out, informationType: order, filter: "true", map: error}]`)
	document := hub.Post("order", `{"id": "SO-1", "city": "São Paulo & Rio"}`, "Idempotency-Key", "m-1", "X-Correlation-Id", "c-1").ID
	hub.Post("order", `{"id": "SO-10", "city": "Rio"}`)
	first := hub.AwaitFirst("status=failed&document=" + document).ID
	hub.CLI("exchange", "retry", first)
	for text, want := range map[string]int{" SO-1 ": 3, "São Paulo & Rio": 3, "m-1": 3, "c-1": 3, "Rio": 2, "SO": 0, "id": 0, document: 1, first: 2} {
		require.Equal(t, want, hub.Count("q="+url.QueryEscape(text)), text)
	}
}

func TestFormsAndOrigins(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `informationTypes: [{name: a}, {name: b}]`)
	require.Contains(t, rig.Fetch[api.Settings](hub, "GET /settings", "").Providers["rabbitmq"].Settings,
		spec.Setting{Name: "password", Type: "text", Secret: true, Doc: "Replaces the URL's password, and needs no percent-encoding."})
	require.Equal(t, http.StatusPreconditionFailed, hub.Call("PUT /information-types/a", `{}`, "If-None-Match", "*").Status)
	require.Equal(t, http.StatusCreated, hub.Call("PUT /information-types/c", `{}`, "If-None-Match", "*").Status)
	hub.Call("PUT /information-types/a", `{"format": "xml"}`)
	hub.Apply(`informationTypes: [{name: c}]`)
	hub.Kill()
	hub.Args = nil
	require.Equal(t, []api.FileOrigin{{Kind: "information-types", Name: "b", File: "bitween.yaml"}, {Kind: "information-types", Name: "c", File: "applied.yaml"}},
		rig.Fetch[api.List[api.FileOrigin]](hub.Start(), "GET /origins", "").Items)
}
