package test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	spans "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"bitween/test/rig"
	"bitween/test/servers"
)

func scrape(hub *rig.Hub) string { return hub.CallAt("", "GET /metrics", "", "Authorization", "").Body }

func awaitMetrics(t *testing.T, hub *rig.Hub, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		rig.Await(t, "the metric "+sample, true, func() bool { return strings.Contains(scrape(hub), "\nbitween_"+sample+"\n") })
	}
}

func TestMetricsFollowTheTrafficAndTheConfiguration(t *testing.T) {
	t.Parallel()
	r := relay{subscription: `map: 'if .n == 2 then error("no") end', retryPolicy: none`}.prepare(t)
	awaitMetrics(t, r.start(t).hub, `accepted_total{gateway="in"} 0`, `data_source_state{data_source="shop",state="connected"} 1`)
	r.broker.Publish(r.in, append(numbered(0, 3), rig.Message("id-0", `{"n":0}`), rig.Message("id-1", `{}`), rig.Message("bad", `{`))...)
	awaitMetrics(t, r.hub, `accepted_total{gateway="in"} 4`, `duplicates_total{gateway="in"} 1`, `parked_total{gateway="in"} 1`, `invalid_total{gateway="in"} 1`,
		`delivered_total{subscription="out"} 2`, `failed_total{subscription="out"} 1`, `delivery_latency_seconds_bucket{subscription="out",le="262.144"} 2`,
		`needs_attention 3`, `backlog_age_seconds{subscription="out"} 0`, `store_up 1`)

	r.hub.CLI("subscription", "pause", "out")
	r.hub.Post("order", "{}")
	r.broker.Publish(r.in, numbered(3, 5)...)
	awaitMetrics(t, r.hub, `backlog{subscription="out"} 2`, `subscription_state{state="paused",subscription="out"} 1`)
	scraped := scrape(r.hub)
	require.NotContains(t, scraped, `backlog_age_seconds{subscription="out"} 0`+"\n")

	manual, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "monitoring.md"))
	require.NoError(t, err)
	for _, declared := range regexp.MustCompile(`# TYPE (bitween_\w+)`).FindAllStringSubmatch(scraped, -1) {
		require.Contains(t, string(manual), "`"+declared[1]+"`")
	}
	rules, err := os.ReadFile(filepath.Join(servers.Root(), "deploy", "alerts.yaml"))
	require.NoError(t, err)
	for _, name := range regexp.MustCompile(`bitween_\w+`).FindAllString(string(rules), -1) {
		require.Contains(t, scraped, "\n"+name)
	}

	require.Equal(t, http.StatusNoContent, r.hub.Call("DELETE /bus-gateways/in", "").Status)
	require.NotContains(t, scrape(r.hub), `gateway="in"`)
}

func TestReadinessAndLogsInAStoreOutage(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t, "--private-metrics")
	ready := func() int { return r.hub.CallAt("", "GET /readyz", "").Status }
	require.Equal(t, http.StatusOK, ready())
	require.Contains(t, scrape(r.hub), "the token is missing")

	release := blockStore(t, r.hub)
	r.broker.Publish(r.in, rig.Message("a", `{"n":"a payload"}`))
	rig.Await(t, "readiness", http.StatusServiceUnavailable, ready)
	require.Equal(t, http.StatusOK, r.hub.CallAt("", "GET /healthz", "").Status)
	require.Contains(t, r.hub.CallAt("", "GET /metrics", "").Body, "\nbitween_store_up 0\n")
	release()
	rig.Await(t, "readiness", http.StatusOK, ready)
	r.hub.AwaitCount("status=succeeded", 1)
	require.NotRegexp(t, "a payload|guest", r.hub.Log())
}

func TestLogsAsJSON(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "")
	hub.Args = []string{"--log-format", "json"}
	hub.Launch()
	rig.Await(t, "a line of JSON", true, func() bool {
		var line struct{ Level, Msg, URL string }
		return json.Unmarshal([]byte(regexp.MustCompile(`.*"listening".*`).FindString(hub.Log())), &line) == nil && line.Level == "INFO" && line.URL != ""
	})
}

func TestTraceGoesFromSourceToDestinationsAcrossARestart(t *testing.T) {
	t.Parallel()
	const trace, producer = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	exports := newReceiver(t, nil)
	partner := newReceiver(t, func(n int, w http.ResponseWriter, _ received) {
		if n == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	r := relay{}.prepare(t)
	hub := newHub(t, r.config()+fmt.Sprintf("  - {name: call, informationType: order, filter: 'true', paused: true, delivery: {adapter: bitween.http, settings: {url: %q}}}\n", partner.URL))
	hub.Env = append(hub.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+exports.URL)
	message := rig.Message("a", `{"n":"a payload"}`)
	message.Headers = map[string]any{"TraceParent": []byte("00-" + trace + "-" + producer + "-01"), "tracestate": "shop=1"}
	r.broker.Publish(r.in, message)
	startOnStore(t, hub).AwaitCount("status=succeeded", 1)
	require.Zero(t, hub.Terminate())
	hub.Start().CLI("subscription", "resume", "call")
	hub.AwaitCount("status=succeeded", 2)
	require.Zero(t, hub.Terminate())

	byID, names := map[string]*spans.Span{}, map[string]string{producer: "producer"}
	for _, export := range exports.all() {
		var request collector.ExportTraceServiceRequest
		require.NoError(t, proto.Unmarshal([]byte(export.body), &request))
		require.NotContains(t, export.body, "a payload")
		for _, span := range request.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
			require.Equal(t, trace, hex.EncodeToString(span.GetTraceId()))
			id := hex.EncodeToString(span.GetSpanId())
			byID[id], names[id] = span, span.GetName()
		}
	}
	lineage := func(traceparent string) (line []string) {
		for id := strings.Split(traceparent, "-")[2]; id != ""; id = hex.EncodeToString(byID[id].GetParentSpanId()) {
			line = append(line, strings.TrimSpace(names[id]+" "+byID[id].GetStatus().GetMessage()))
		}
		return line
	}
	published, calls := r.broker.Take(r.out, 1)[0].Headers, partner.all()
	require.Len(t, byID, 4)
	require.Len(t, published, 2)
	require.Equal(t, []string{"deliver out", "receive in", "producer"}, lineage(published["traceparent"].(string)))
	require.Equal(t, []string{"deliver call failed", "receive in", "producer"}, lineage(calls[0].Header.Get("Traceparent")))
	require.Equal(t, []string{"deliver call", "receive in", "producer"}, lineage(calls[1].Header.Get("Traceparent")))
	require.Equal(t, "shop=1", calls[1].Header.Get("Tracestate"))
}
