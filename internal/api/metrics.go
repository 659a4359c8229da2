package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bitween/internal/catalog"
	"bitween/internal/supervisor"
	"bitween/internal/traffic"
	"bitween/internal/version"
)

func metric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("bitween_"+name, help, labels, nil)
}

// A label's values are names from the configuration or from a fixed list, never from a message.
var (
	acceptedTotal   = metric("accepted_total", "Documents that this node stored.", "gateway")
	duplicatesTotal = metric("duplicates_total", "Messages that this node dropped by their key.", "gateway")
	parkedTotal     = metric("parked_total", "Messages that this node parked.", "gateway")
	invalidTotal    = metric("invalid_total", "Of the accepted documents, those that are invalid.", "gateway")
	deliveredTotal  = metric("delivered_total", "Deliveries of this node that succeeded.", "subscription")
	failedTotal     = metric("failed_total", "Attempts of this node that failed or were rejected.", "subscription")
	deliveryLatency = metric("delivery_latency_seconds", "From accepting a document to its delivery, with any retries.", "subscription")
	commitDuration  = metric("commit_duration_seconds", "A commit of incoming messages on this node.")

	backlog           = metric("backlog", "Pending deliveries, of all nodes.", "subscription")
	backlogAge        = metric("backlog_age_seconds", "The age of the oldest pending delivery, or 0.", "subscription")
	needsAttention    = metric("needs_attention", "Exchanges and parked messages that need attention.")
	sourceState       = metric("data_source_state", "1 for the state that a data source is in.", "data_source", "state")
	gatewayState      = metric("gateway_state", "1 for the state that a gateway is in.", "gateway", "state")
	subscriptionState = metric("subscription_state", "1 for the state that a subscription is in.", "subscription", "state")
	storeUp           = metric("store_up", "1 while this node can store messages.")
	buildInfo         = metric("build_info", "Always 1.", "version")
)

func (s *Server) registerMetrics(mux *http.ServeMux) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if s.PrivateMetrics {
			s.asCaller(scrape, w, r)
		} else {
			scrape.ServeHTTP(w, r)
		}
	})
}

// metrics reads what the hub counts anyway, so a message costs nothing more for it.
type metrics struct{ *Server }

// Describe leaves the collector unchecked, since describing it would ask the store.
func (metrics) Describe(chan<- *prometheus.Desc) {}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	samples, isUp := samples(out), m.storeTrouble() == ""
	samples.gauge(buildInfo, 1, version.String())
	samples.flag(storeUp, isUp)
	samples.traffic(m.Catalog.Plan(), m.Traffic.Counter.Snapshot())

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	overview, err := m.overview(ctx, nil)
	samples.states(&overview)
	if err == nil { // A zero would read as all being well.
		samples.backlog(&overview)
	}
}

type samples chan<- prometheus.Metric

func (s samples) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s samples) flag(desc *prometheus.Desc, isSet bool, labels ...string) {
	s.gauge(desc, map[bool]float64{true: 1}[isSet], labels...)
}

func (s samples) counter(desc *prometheus.Desc, value int64, label string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), label)
}

// histogram has a bucket for each power of four of a millisecond.
func (s samples) histogram(desc *prometheus.Desc, latencies *traffic.Latencies, longest time.Duration, labels ...string) {
	buckets, count := map[float64]uint64{}, uint64(0)
	for i, within := range latencies.Buckets {
		if count += uint64(within); i%4 == 0 && traffic.BucketEnd(i) <= longest {
			buckets[traffic.BucketEnd(i).Seconds()] = count
		}
	}
	s <- prometheus.MustNewConstHistogram(desc, count, latencies.Sum.Seconds(), buckets, labels...)
}

// traffic has a zero for what is configured and idle, so that its first message shows as a rise.
func (s samples) traffic(plan *catalog.Plan, counted traffic.Snapshot) {
	var none traffic.Flow
	for _, name := range append(slices.Collect(maps.Keys(plan.Gateways)), "") {
		flow := cmp.Or(counted.Gateways[name], &none)
		s.counter(acceptedTotal, flow.Accepted, name)
		s.counter(duplicatesTotal, flow.Duplicates, name)
		s.counter(parkedTotal, flow.Parked, name)
		s.counter(invalidTotal, flow.Invalid, name)
	}
	for name := range plan.Subscriptions {
		flow := cmp.Or(counted.Subscriptions[name], &none)
		s.counter(deliveredTotal, flow.Delivered, name)
		s.counter(failedTotal, flow.Failed, name)
		s.histogram(deliveryLatency, &flow.Latencies, 2*time.Hour, name)
	}
	s.histogram(commitDuration, &counted.Commits, time.Minute)
}

func (s samples) states(o *Overview) {
	for _, source := range o.Sources {
		for _, state := range supervisor.States {
			s.flag(sourceState, source.State == state, source.Name, string(state))
		}
	}
	for _, gateway := range o.Gateways {
		for _, state := range []string{"running", "paused", "waiting", "failing"} {
			s.flag(gatewayState, gateway.State == state, gateway.Name, state)
		}
	}
	for _, subscription := range o.Subscriptions {
		for _, state := range []string{"running", "held", "paused"} {
			s.flag(subscriptionState, subscription.State == state, subscription.Name, state)
		}
	}
}

func (s samples) backlog(o *Overview) {
	s.gauge(needsAttention, float64(o.NeedsAttention))
	now := time.Now()
	for _, subscription := range o.Subscriptions {
		s.gauge(backlog, float64(subscription.Pending), subscription.Name)
		s.gauge(backlogAge, now.Sub(cmp.Or(subscription.OldestPendingAt, now)).Seconds(), subscription.Name)
	}
}
