package test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/internal/trial"
	"bitween/test/rig"
)

func bodiesOf(messages []amqp.Delivery) (bodies []string) {
	for _, message := range messages {
		bodies = append(bodies, string(message.Body))
	}
	return bodies
}

func TestSplitIsAllOrNoneWithAKeyForEachPart(t *testing.T) {
	t.Parallel()
	r := relay{gateway: `split: rows, dedupeKey: .n`, subscription: `map: '{n, gross: (.net * 1.19)}', orderBy: '"all"'`}.prepare(t)
	r.hub = startHub(t, strings.Replace(r.config(), "name: order,", "name: order, format: csv, schema: {properties: {net: {type: number}}},", 1))
	list := func(id, body string) amqp.Publishing { return amqp.Publishing{MessageId: id, Body: []byte(body)} }
	r.broker.Publish(r.in,
		list("007", "Prices\r\n\r\nn;net\r\n007;10\r\n008;0.10\r\n"), list("007", "Prices\r\n\r\nn;net\r\n007;10\r\n008;0.10\r\n"),
		list("overlap", "n,net\n007,10\n008,5\n009,1\n"), list("broken", "n,net\n010,1\n011,free\n"), list("empty", "n,net\n"))
	r.hub.AwaitReceived("shop", 5)
	require.Equal(t, []string{`{"gross":11.9,"n":"007"}`, `{"gross":0.119,"n":"008"}`, `{"gross":1.19,"n":"009"}`}, bodiesOf(r.broker.Take(r.out, 3)))
	require.Equal(t, []int{3, 3}, []int{r.hub.Count("status=split"), r.hub.Count("status=routed")})

	whole, part := r.hub.AwaitFirst("messageId=overlap"), r.hub.AwaitFirst("property=n:009")
	require.Equal(t, []any{whole.ID, whole.ID, "overlap#3", 3}, []any{part.Parent, part.Journey, part.MessageID, part.Part})
	require.Equal(t, []string{"of its 3 parts, 1 were duplicates and 1 were parked"}, whole.Notes)
	require.Equal(t, "n,net\n007,10\n008,5\n009,1\n", r.hub.Call("GET /exchanges/"+whole.ID+"/input", "").Body)

	// A part that goes in again is not split again.
	r.hub.CLI("parked", "send", r.hub.Parked()[0].ID)
	r.hub.CLI("exchange", "replay", part.ID)
	require.Equal(t, []string{`{"gross":5.95,"n":"008"}`, `{"gross":1.19,"n":"009"}`}, bodiesOf(r.broker.Take(r.out, 2)))

	require.Contains(t, r.hub.AwaitFirst("status=invalid").Error, "part 2: it breaks its schema: .net: got string, want number")
	r.hub.Apply(`informationTypes: [{name: order, format: csv}]` + "\n" + `subscriptions: [{name: out, informationType: order}]`)
	r.hub.CLI("exchange", "retry", "--yes")
	r.hub.AwaitCount("status=succeeded", 7)
	require.Zero(t, r.hub.Count("needsAttention=true"))
}

func TestSplitSurvivesKills(t *testing.T) {
	t.Parallel()
	const messages, each = 20, 150
	r := relay{gateway: `split: lines`}.prepare(t).start(t)
	for i := range messages {
		var lines []byte
		for _, line := range numbered(i*each, (i+1)*each) {
			lines = append(append(lines, line.Body...), '\n')
		}
		if r.broker.Publish(r.in, rig.Message(fmt.Sprint(i), string(lines))); i%7 == 3 {
			r.hub.Kill()
			r.hub.Start()
		}
	}
	r.hub.AwaitCount("status=succeeded", messages*each)
	require.Equal(t, []int{messages, messages * each}, []int{r.hub.Count("status=split"), r.hub.Count("status=routed")})
}

func TestXMLAndSchemasOverHTTP(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `
informationTypes:
  - name: order
    format: xml
    promoted: {id: '.order."@id"'}
    schema: {properties: {order: {properties: {total: {type: number, minimum: 0}}}}}
partners: [{name: acme}]
apiGateways: [{name: in, informationType: order, partners: [acme], respondWith: sheet, routes: [{subscription: sheet, when: .order.total < 100}]}]
subscriptions: [{name: sheet, informationType: order, map: '[.order | {note, total}]', format: csv}]`)
	key := "Bearer " + strings.TrimSpace(hub.CLI("partner", "add-key", "acme"))
	post := func(body string, headers ...string) rig.Reply {
		return hub.CallAt(api.PartnerPrefix, "POST /gateways/in", body, append(headers, "Authorization", key, "Idempotency-Key", "k")...)
	}
	refused := post(`<order id="1"><total>-5</total></order>`)
	require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
	require.Contains(t, refused.Body, ".order.total: minimum")
	require.Equal(t, exchange.Invalid, hub.AwaitFirst("property=id:1").Status)

	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	_, _ = zip.Write([]byte("<order id='2'><note>=caf\xe9</note><total>50</total></order>"))
	require.NoError(t, zip.Close())
	mended := post(compressed.String(), "Content-Type", "text/xml; charset=iso-8859-1", "Content-Encoding", "gzip")
	require.Equal(t, "note,total\r\n'=café,50\r\n", mended.Body)
	require.Equal(t, compressed.String(), hub.Call("GET /exchanges/"+hub.AwaitFirst("property=id:2").ID+"/input", "").Body)
}

const testedConfig = `
informationTypes: [{name: order, promoted: {n: .n}}]
dataSources: [{name: shop, provider: rabbitmq, paused: true, settings: {url: "amqp://127.0.0.1:1"}}]
subscriptions:
  - {name: small, informationType: order, filter: .n < 10, map: '{n: (.n * 2), unit}'}
  - name: big
    informationType: order
    filter: .n >= 10
    paused: true
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: 'to.\(.country)', headers: {token: 's3cret\(.n)'}}}
`

func TestCheckShowsWhatDiffers(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "")
	output, err := hub.Run("check", hub.Write("f.yaml", testedConfig+`tests:
  - {name: passes, informationType: order, input: {n: 10, country: DE}, expect: {subscriptions: big, settings: {big: {routingKey: to.DE}}}}
  - {name: output, informationType: order, input: {n: 1}, expect: {outputs: {small: {n: 3, unit: null}}}}
  - {name: routes, informationType: order, input: {n: 1}, expect: {subscriptions: [], properties: {n: 2}}}
  - {name: failure, informationType: order, input: {n: 10}, expect: {status: routed}}
  - {name: invalid, informationType: order, input: "{", expect: {subscriptions: []}}
  - {name: entry, gateway: none, input: 1, expect: {status: routed}}`))
	require.Error(t, err)
	for _, line := range []string{
		`f.yaml:13: tests[1].expect.outputs.small: in "output", the output differs`, `-  "n": 3,`, `+  "n": 2,`, "those that run are [small]", `it is ["1"]`,
		"big fails: routingKey: ", "the document is invalid: not JSON", `there is none named "none"`, "5 of 6 tests failed",
	} {
		require.Contains(t, output, line)
	}
	output, _ = hub.Run("check", hub.Write("f.yaml", `tests: [{name: idle, input: 1, expect: {}}]`))
	require.Contains(t, output, "expects nothing")
}

func TestTryDeliversNothing(t *testing.T) {
	t.Parallel()
	hub := startHub(t, testedConfig+"tests: [{name: passed over}]")
	sample := hub.Write("order.json", `{"n": 12, "country": "DE"}`)
	shown := hub.CLI("try", sample, "--type", "order")
	require.Regexp(t, `(?s)n=12.*big +filter +matches.*small +filter +no match.*routingKey=to.DE`, shown)
	require.Equal(t, shown, hub.CLI("try", sample, "--type", "order", "--config", "bitween.yaml"))
	require.NotContains(t, hub.CLI("try", sample, "--type", "order", "--json"), "s3cret")

	stored := hub.Post("order", `{"n": 12}`).ID
	output, err := hub.Run("try", "--exchange", stored)
	require.Error(t, err)
	require.Contains(t, output, "the value is null")
	require.Equal(t, http.StatusUnprocessableEntity, hub.Call("POST /try", fmt.Sprintf(`{"exchange": %q, "input": "{}"}`, stored)).Status)
	result := rig.Fetch[trial.Result](hub, "POST /try", fmt.Sprintf(
		`{"exchange": %q, "subscription": "draft", "configuration": {"subscriptions": [{"name": "draft", "informationType": "order", "map": ".n + 0.1"}]}}`, stored))
	require.Equal(t, "12.1", result.Runs[0].Output.Text)
	require.Equal(t, http.StatusNotFound, hub.Call("GET /subscriptions/draft", "").Status)
	require.Equal(t, 2, hub.Count("")) // the post and its delivery
}
