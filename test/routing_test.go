package test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

func TestRoutesAndFilters(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes:
  - {name: order, promoted: {n: .n, sku: '.lines[]?.sku', broken: '.n | keys'}}
  - {name: other}
busGateways:
  - name: a
    informationType: order
    routes: [{subscription: routed, when: .n > 1}, {subscription: routed, when: .n > 2}, {subscription: picky, when: .n == 3}]
  - {name: b, informationType: order, routes: [{subscription: routed, when: .n == 3}]}
subscriptions:
  - {name: routed, informationType: order}
  - {name: filtered, informationType: order, filter: $headers.tenant == "acme"}
  - {name: picky, informationType: order, map: 'select(.n == 0)'}
  - {name: idle, informationType: order}
  - {name: of-other, informationType: other, filter: "true"}
`)
	require.Equal(t, exchange.Unrouted, hub.Post("order", `{"n":1}`).Status)
	document := hub.Post("order", `{"n":3,"lines":[{"sku":"a&b"},{"sku":"c"}]}`, "Tenant", "acme", "X-Auth-Token", "s3cret")
	hub.AwaitCount("status=pending", 0)

	statuses := map[string]exchange.Status{}
	for _, delivery := range hub.Exchanges("kind=delivery") {
		require.NotContains(t, statuses, delivery.Subscription, "once, however many routes match")
		statuses[delivery.Subscription] = delivery.Status
	}
	require.Equal(t, map[string]exchange.Status{"routed": exchange.Succeeded, "filtered": exchange.Succeeded, "picky": exchange.Skipped}, statuses)
	found := hub.AwaitFirst("kind=document&property=sku:a%26b&property=sku:c")
	require.Equal(t, document.ID, found.ID)
	require.Equal(t, map[string]any{"tenant": "acme"}, found.Headers)
	require.Contains(t, found.Notes[0], "promoted.broken")
	require.Zero(t, hub.Count("property=sku:a"))
}

func TestBusKeys(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `informationTypes: [{name: order}, {name: invoice}]`)
	first := hub.Post("order", `1`, "Idempotency-Key", "k")
	require.Equal(t, api.Accepted{ID: first.ID, Duplicate: true}, hub.Post("order", `1`, "Idempotency-Key", "k"))
	require.Equal(t, http.StatusConflict, hub.Call("POST /bus/order", `2`, "Idempotency-Key", "k").Status)
	require.Equal(t, http.StatusAccepted, hub.Call("POST /bus/invoice", `2`, "Idempotency-Key", "k").Status)
	require.Equal(t, http.StatusNotFound, hub.Call("POST /bus/nothing", `2`).Status)
	require.Equal(t, 2, hub.Count(""))
}

func TestTextAndBinary(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes: [{name: line, format: text}, {name: image, format: binary}]
subscriptions:
  - {name: shout, informationType: line, filter: startswith("h"), map: ascii_upcase, format: text}
  - {name: wrap, informationType: image, filter: "true", map: '{data: .}'}
  - {name: copy, informationType: image, filter: "true", map: '.', format: binary}
`)
	hub.Post("line", "\uFEFFhello")
	hub.Post("image", "\xff\x00")
	require.Equal(t, exchange.Invalid, hub.Post("line", "\xff").Status)
	for subscription, want := range map[string]string{"shout": "HELLO", "wrap": `{"data":"/wA="}`, "copy": "\xff\x00"} {
		require.Equal(t, want, hub.CLI("exchange", "show", hub.AwaitFirst("status=succeeded&subscription="+subscription).ID, "--file", "output"))
	}
}

func TestFailedConditionIsRetriedAgainstTodaysConfiguration(t *testing.T) {
	t.Parallel()
	const config = `
informationTypes: [{name: order}]
busGateways: [{name: bus, informationType: order, routes: [{subscription: a, when: '%s'}, {subscription: b, when: '%s'}, {subscription: fine}]}]
subscriptions: [{name: a, informationType: order}, {name: b, informationType: order}, {name: fine, informationType: order}]`
	hub := startHub(t, fmt.Sprintf(config, ".n", "def f: f; f"))
	document := hub.Post("order", `{"n":1}`)
	hub.AwaitFirst("status=succeeded&subscription=fine")
	a, b := hub.AwaitFirst("status=failed&subscription=a"), hub.AwaitFirst("status=failed&subscription=b")
	require.Equal(t, "busGateways[bus].routes[0].when: a condition must give true or false, but this gave number", a.Error)
	require.Contains(t, b.Error, "ran too long")
	require.Zero(t, hub.Count("status=pending"), "trying the same again cannot help")

	hub.Apply(fmt.Sprintf(config, ".n == 1", ".n == 2"))
	hub.CLI("exchange", "retry", a.ID)
	hub.CLI("exchange", "retry", b.ID)
	require.Equal(t, a.ID, hub.AwaitFirst("status=succeeded&subscription=a").RetryOf)
	hub.AwaitFirst("status=skipped&subscription=b")
	for _, id := range []string{a.ID, document.ID} {
		require.Equal(t, http.StatusConflict, hub.Call("POST /exchanges/"+id+"/retry", "").Status)
	}
}

func TestListPages(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `{informationTypes: [{name: order}], subscriptions: [{name: all, informationType: order, filter: "true"}]}`)
	for range 5 {
		hub.Post("order", `{}`)
	}
	hub.AwaitCount("status=succeeded", 5)
	var paged []api.Exchange
	for cursor := new(""); cursor != nil; {
		page := rig.Fetch[api.List[api.Exchange]](hub, "GET /exchanges?limit=3&cursor="+*cursor, "")
		paged, cursor = append(paged, page.Items...), page.Next
	}
	require.Len(t, paged, 10)
	require.Equal(t, hub.Exchanges(""), paged)
	require.Equal(t, "5\n", hub.CLI("exchange", "count", "--kind", "delivery", "--since", "1h"))
	require.Equal(t, "0\n", hub.CLI("exchange", "count", "--until", "1h"))
	for _, bad := range []string{"staus=failed", "status=broken", "property=x", "cursor=x"} {
		require.Equal(t, http.StatusUnprocessableEntity, hub.Call("GET /exchanges?"+bad, "").Status, bad)
	}
	require.Equal(t, http.StatusNotFound, hub.Call("GET /exchanges/nothing", "").Status)
}
