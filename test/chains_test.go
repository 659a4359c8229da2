package test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

func TestNextAndPublishAsMakeOneJourney(t *testing.T) {
	t.Parallel()
	carrier := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) { fmt.Fprint(w, `{"label":"L-1"}`) })
	hub := startHub(t, httpConfig("url: "+carrier.URL, "next: record")+`
---
informationTypes: [{name: label, promoted: {label: .code}}]
subscriptions:
  - {name: record, informationType: order, map: '{code: .label}', publishAs: label}
  - {name: print, informationType: label, filter: "true", map: '[.code, $exchange.correlationId]'}`)
	document := hub.Post("order", `{"n":1}`, "X-Correlation-Id", "c-1")
	hub.Post("order", `{"n":2}`)
	hub.AwaitCount("status=succeeded", 6)

	journey := hub.Exchanges("journey=" + document.ID)
	require.Len(t, journey, 5)
	printed, label, record, out := journey[0], journey[1], journey[2], journey[3]
	require.Equal(t, []string{label.ID, record.ID, out.ID, document.ID}, []string{printed.Document, label.Parent, record.Parent, printed.Journey})
	require.Equal(t, `{"label":"L-1"}`, hub.CLI("exchange", "show", record.ID, "--file", "input"))
	require.Equal(t, `["L-1","c-1"]`, hub.CLI("exchange", "show", printed.ID, "--file", "output"))
	require.Contains(t, hub.CLI("exchange", "show", printed.ID), document.ID)

	replay := rig.Fetch[api.Exchange](hub, "POST /exchanges/"+out.ID+"/replay", "")
	hub.AwaitCount("status=succeeded&journey="+document.ID, 6)
	require.Equal(t, replay.ID, carrier.all()[2].Header.Get("Idempotency-Key"), "a replay has an id of its own")
	require.EqualValues(t, 2, rig.Fetch[api.Job](hub, "POST /jobs?action=replay", "").Count, "only first steps, since the others follow")

	hub.Apply(httpConfig("maxResponseSize: 5B, url: "+carrier.URL, "next: record"))
	hub.Post("order", `{"n":3}`)
	require.Contains(t, hub.AwaitFirst("status=failed&subscription=out").Error, "cut at maxResponseSize")
}

func TestLoopsAreRefusedOrCapped(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `{informationTypes: [{name: order}], subscriptions: [{name: again, informationType: order, filter: . < 100, map: . + 1, publishAs: order}]}`)
	output, err := hub.Run("apply", hub.Write("loop.yaml", `subscriptions:
  - {name: a, informationType: order, filter: "true", next: b}
  - {name: b, informationType: order, publishAs: order}`))
	require.Error(t, err)
	require.Contains(t, output, "loop.yaml:3: subscriptions[b].publishAs: makes a loop: a → b → a")

	hub.Post("order", `95`)
	hub.AwaitCount("status=unrouted", 1)
	hub.Post("order", `0`)
	require.Contains(t, hub.AwaitFirst("needsAttention=true").Error, "look for a loop")
}
