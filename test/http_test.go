package test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

func httpConfig(settings, subscription string) string {
	return fmt.Sprintf(`
informationTypes: [{name: order, promoted: {n: .n}}]
subscriptions: [{name: out, informationType: order, filter: "true", delivery: {adapter: bitween.http, settings: {%s}}, %s}]`, settings, subscription)
}

func TestHTTPRequest(t *testing.T) {
	t.Parallel()
	const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) { fmt.Fprint(w, strings.Repeat("r", 2000)) })
	hub := startHub(t, httpConfig(fmt.Sprintf(`url: '%s/orders/\(.id)?q=\(.id)', method: PUT, headers: {X-N: 'n=\(.n)'},
    basic: {username: u, password: p}, signingSecret: %q, maxResponseSize: 1KiB`, rc.URL, secret), ""))
	body := `{"id": "a/b c&d?#", "n": 1}`
	hub.Post("order", body, "Tenant", "acme")
	delivery := hub.AwaitFirst("status=succeeded")

	request := rc.all()[0]
	require.Equal(t, "PUT /orders/a%2Fb%20c%26d%3F%23?q=a%2Fb%20c%26d%3F%23", request.Method+" "+request.RequestURI)
	require.Equal(t, body, request.body)
	for name, want := range map[string]string{"X-N": "n=1", "Idempotency-Key": delivery.ID, "Authorization": "Basic dTpw", "Content-Type": "application/json", "Tenant": ""} {
		require.Equal(t, want, request.Header.Get(name), name)
	}
	verifier, err := webhooks.NewWebhook(secret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify([]byte(body), request.Header))
	require.Equal(t, strings.Repeat("r", 1024), hub.Call("GET /exchanges/"+delivery.ID+"/response", "").Body)
	require.Equal(t, []string{"the response was cut at maxResponseSize, 1KiB"}, delivery.Notes)

	hub.Post("order", `{"id": "..", "n": 2}`)
	require.Contains(t, hub.AwaitFirst("status=failed&property=n:2").Error, "another path")
	hub.Post("order", `{"id": "x", "n": "3\r\nEvil: yes"}`)
	hub.AwaitCount("status=failed", 2)
	require.Len(t, rc.all(), 1)
}

func TestHTTPStatuses(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, r received) {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		if status == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/?status=200")
		w.WriteHeader(status)
	})
	hub := startHub(t, `informationTypes: [{name: order, promoted: {n: .n}}]`)
	// A subscription for each status, since a run of failures would hold one.
	send := func(status int) {
		hub.Apply(fmt.Sprintf(`subscriptions: [{name: s%d, informationType: order, filter: .n == %[1]d, delivery: {adapter: bitween.http,
      settings: {url: '%s/?status=\(.n)&key=s3cret', timeout: 3s, bearerToken: t0ken}}}]`, status, rc.URL))
		hub.Post("order", fmt.Sprintf(`{"n":%d}`, status))
	}
	outcomes := map[exchange.Status][]int{
		exchange.Succeeded: {200, 204},
		exchange.Failed:    {0, 401, 403, 408, 429, 500, 503},
		exchange.Rejected:  {302, 307, 400, 404, 409},
	}
	for want, statuses := range outcomes {
		for _, status := range statuses {
			send(status)
			attempts := fmt.Sprint("kind=delivery&property=n:", status)
			hub.AwaitFirst(attempts + "&status=" + string(want))
			require.Equal(t, want == exchange.Failed, hub.Count(attempts) > 1, "whether %d is retried", status)
		}
	}
	require.Equal(t, "no answer within 3s", hub.AwaitFirst("status=failed&property=n:0").Error)
	require.Equal(t, "Bearer t0ken", rc.all()[0].Header.Get("Authorization"))
	rc.Close()
	send(1)
	require.Equal(t, exchange.Unreachable, hub.AwaitFirst("status=failed&property=n:1").Failure.Kind)
	require.NotContains(t, hub.Call("GET /exchanges", "").Body+hub.Log(), "s3cret")
}

func TestOAuth2TokenIsSharedAndRenewedWhenRefused(t *testing.T) {
	t.Parallel()
	issuer := newReceiver(t, func(n int, w http.ResponseWriter, _ received) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token-%d","token_type":"bearer","expires_in":3600}`, n)
	})
	rc := newReceiver(t, func(n int, w http.ResponseWriter, r received) {
		if n > 3 && r.Header.Get("Authorization") != "Bearer token-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	hub := startHub(t, httpConfig(fmt.Sprintf(`url: %q, oauth2: {tokenUrl: %q, clientId: id, clientSecret: s, scopes: [a, b], parameters: {audience: api}}`, rc.URL, issuer.URL), ""))
	for range 4 {
		hub.Post("order", `{}`)
	}
	hub.AwaitCount("status=succeeded", 4)
	require.Len(t, issuer.all(), 2)
	require.Equal(t, "audience=api&grant_type=client_credentials&scope=a+b", issuer.all()[0].body)
}

func TestRetriesKeepTheirIDAndSurviveAKill(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) {
		if !mended.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	hub := startHub(t, httpConfig("url: "+rc.URL, ""))
	hub.Post("order", `{}`)
	first := hub.AwaitFirst("status=failed")
	require.Equal(t, http.StatusConflict, hub.Call("DELETE /subscriptions/out", "").Status, "work is owed")
	for range 3 {
		hub.CLI("exchange", "retry", first.ID)
		require.Equal(t, 1, hub.Count("status=pending"), "a chain never forks")
	}
	hub.Kill()
	mended.Store(true)
	hub.Start().AwaitCount("status=succeeded", 1)

	chain := hub.Exchanges("kind=delivery")
	for i, attempt := range chain[:len(chain)-1] {
		require.Equal(t, chain[i+1].ID, attempt.RetryOf)
	}
	for _, request := range rc.all() {
		require.Equal(t, first.ID, request.Header.Get("Idempotency-Key"))
	}
}

func TestManualRetryGetsANewIDOnlyIfItsOutputDiffers(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, r received) {
		if strings.Contains(r.body, "old") {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	hub := startHub(t, httpConfig("url: "+rc.URL, `map: '["old", $exchange.messageId]'`))
	hub.Post("order", `{}`)
	first := hub.AwaitFirst("status=rejected")
	hub.CLI("exchange", "retry", first.ID)
	hub.AwaitCount("status=rejected&messageId="+first.ID, 2)

	hub.Apply(httpConfig("url: "+rc.URL, `map: '["new", $exchange.messageId]'`))
	retry := rig.Fetch[api.Exchange](hub, "POST /exchanges/"+first.ID+"/retry", "")
	require.Equal(t, retry.ID, hub.AwaitFirst("status=succeeded").MessageID)
	last := rc.all()[2]
	require.Equal(t, retry.ID, last.Header.Get("Idempotency-Key"))
	require.Equal(t, `["new","`+retry.ID+`"]`, last.body)
}

func TestHangingDestinationStallsNothingElse(t *testing.T) {
	t.Parallel()
	const count = 6000 // more than a subscription holds in memory
	hanging := newReceiver(t, func(_ int, _ http.ResponseWriter, r received) { <-r.Context().Done() })
	r := relay{}.prepare(t).start(t)
	r.hub.Apply(fmt.Sprintf(`subscriptions: [{name: stuck, informationType: order, filter: "true", delivery: {adapter: bitween.http, settings: {url: %q, timeout: 10m}}}]`, hanging.URL))
	r.broker.Publish(r.in, numbered(0, count)...)
	r.requireEachOnce(t, count)
	require.Zero(t, r.hub.Terminate())
	require.Equal(t, count, r.hub.Start().Count("subscription=stuck&status=pending"))
}
