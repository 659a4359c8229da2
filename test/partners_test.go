package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

func TestPartners(t *testing.T) {
	t.Parallel()
	nodes := startTwo(t, `
informationTypes: [{name: order}]
partners: [{name: acme, properties: {discount: 5}}, {name: globex}, {name: auditor}]
apiGateways:
  - name: orders
    informationType: order
    partners: [acme, globex]
    maxBodySize: 100B
    routes: [{subscription: price}, {subscription: price, partner: acme}, {subscription: price, partner: auditor, when: $partner.name == "auditor"}]
  - {name: quotes, informationType: order, partners: [acme], respondWith: quote, timeout: 2s, routes: [{subscription: price}]}
  - {name: slow, informationType: order, partners: [acme], rateLimit: 2/h}
subscriptions:
  - {name: price, informationType: order, map: '{for: $partner.name, price: (.n - ($partner.properties.discount // 0))}', next: quote}
  - {name: quote, informationType: order, map: 'if .price < 0 then error("internal detail") else . end'}`)
	hub := nodes[0]
	acme, globex := strings.TrimSpace(hub.CLI("partner", "add-key", "acme")), strings.TrimSpace(hub.CLI("partner", "add-key", "globex"))
	as := func(key, route, body string, headers ...string) rig.Reply {
		return nodes[1].CallAt(api.PartnerPrefix, route, body, append(headers, "Authorization", "Bearer "+key)...)
	}

	first := as(acme, "POST /gateways/orders", `{"n":10}`, "Idempotency-Key", "k")
	require.Equal(t, http.StatusAccepted, first.Status)
	require.Contains(t, as(acme, "POST /gateways/orders", `{"n":10}`, "Idempotency-Key", "k").Body, `"duplicate":true`)
	require.NotContains(t, as(globex, "POST /gateways/orders", `{"n":10}`, "Idempotency-Key", "k").Body, "duplicate")
	hub.AwaitCount("subscription=price&status=succeeded", 5) // once for each document and partner
	require.Equal(t, 2, hub.Count("subscription=price&partner=auditor"))

	own := strings.TrimPrefix(first.Header.Get("Location"), api.PartnerPrefix)
	require.Equal(t, 1, strings.Count(as(acme, "GET /exchanges", "").Body, `"id"`))
	for _, c := range []struct {
		key, route, body string
		status           int
	}{
		{acme, "GET " + own, "", 200},
		{globex, "GET " + own, "", 404},
		{acme, "GET /exchanges/" + hub.AwaitFirst("kind=delivery&partner=acme").ID, "", 404},
		{globex, "POST /gateways/quotes", "{}", 404},
		{rig.Token, "GET /exchanges", "", 401},
		{"", "POST /gateways/orders", "{}", 401},
		{acme, "POST /gateways/orders", strings.Repeat(" ", 101), 413},
		{acme, "POST /gateways/slow", "{}", 202},
		{acme, "POST /gateways/slow", "{}", 202},
		{acme, "POST /gateways/slow", "{}", 429},
		{acme, "POST /gateways/quotes", `{"n":1}`, 502},
	} {
		reply := as(c.key, c.route, c.body)
		require.Equal(t, c.status, reply.Status, c.route)
		require.NotContains(t, reply.Body, "internal detail")
	}
	require.Equal(t, http.StatusUnauthorized, hub.Call("GET /exchanges", "", "Authorization", "Bearer "+acme).Status)

	require.Equal(t, `{"for":"acme","price":5}`, as(acme, "POST /gateways/quotes", `{"n":10}`).Body)
	hub.CLI("subscription", "pause", "quote")
	nodes[1].CLI("subscription", "pause", "quote")
	late := as(acme, "POST /gateways/quotes", `{"n":11}`)
	require.Equal(t, http.StatusAccepted, late.Status)
	hub.CLI("subscription", "resume", "quote")
	rig.Await(t, "the response", `{"for":"acme","price":6}`, func() string {
		return as(acme, "GET "+strings.TrimPrefix(late.Header.Get("Location"), api.PartnerPrefix)+"/response", "").Body
	})

	keys := hub.Call("GET /partners/acme/keys", "").Body
	require.NotContains(t, keys+hub.Call("GET /exchanges", "").Body+hub.Log(), acme)
	hub.CLI("partner", "revoke-key", "acme", rig.Fetch[api.List[api.PartnerKey]](hub, "GET /partners/acme/keys", "").Items[0].ID)
	require.Equal(t, http.StatusUnauthorized, as(acme, "GET /exchanges", "").Status)
}
