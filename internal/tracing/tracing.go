// Package tracing continues a message's trace from its source to its
// destinations. A document's span is stored with it, so a delivery joins the
// trace after a restart or on another node. Spans hold names and ids, never content.
package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"bitween/internal/exchange"
)

// Tracer is nil while tracing is off.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// Start follows OpenTelemetry's environment variables. It gives nil unless they name an endpoint.
func Start(ctx context.Context, node, version string) (*Tracer, error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" ||
		strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL")) == "grpc" {
		return nil, errors.New("traces go over HTTP; set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and the endpoint to that port, usually 4318")
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("cannot export traces", "error", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("traces: %w", err)
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "bitween"), attribute.String("service.version", version), attribute.String("service.instance.id", node)), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("traces: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &Tracer{provider, provider.Tracer("bitween")}, nil
}

// Stop exports what is left, but does not wait long for a collector that is away.
func (t *Tracer) Stop() {
	if t != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // Nothing depends on traces.
	}
}

const parentHeader, stateHeader = exchange.TraceParentHeader, exchange.TraceStateHeader

// begin starts a span under parent, and returns what makes it another's parent.
func (t *Tracer) begin(parent exchange.Trace, name string, kind trace.SpanKind) (trace.Span, exchange.Trace) {
	var w3c propagation.TraceContext
	ctx := w3c.Extract(context.Background(), propagation.MapCarrier{parentHeader: parent.Parent, stateHeader: parent.State})
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(kind))
	own := propagation.MapCarrier{}
	w3c.Inject(ctx, own)
	return span, exchange.Trace{Parent: own[parentHeader], State: own[stateHeader]}
}

var fates = map[exchange.Fate]string{exchange.Duplicate: "duplicate", exchange.Conflict: "conflict", exchange.WasParked: "parked", exchange.Gone: "gone", exchange.Fenced: "handedBack"}

// Receive spans the commit of an arrival. End is given the commit's error.
func (t *Tracer) Receive(arrival *exchange.Arrival) (end func(error)) {
	document := arrival.Document
	span, own := t.begin(traceIn(document.Headers), "receive "+cmp.Or(document.Gateway, document.InformationType), trace.SpanKindConsumer)
	document.Trace = own
	for _, part := range arrival.Parts {
		part.Document.Trace = own
	}
	return func(err error) {
		status := cmp.Or(fates[arrival.Verdict.Fate], string(document.Status))
		if err != nil {
			status = "notStored"
		}
		finish(span, status, err != nil || status == string(exchange.Invalid) || arrival.Verdict.Fate == exchange.WasParked,
			"bitween.exchange.id", document.ID.String(), "bitween.information_type", document.InformationType,
			"bitween.gateway", document.Gateway, "bitween.data_source", document.DataSource, "messaging.destination.name", document.Endpoint)
	}
}

// Deliver spans an attempt, from its mapping to its result. Own is for the message that it sends.
func (t *Tracer) Deliver(document *exchange.Document, outcome *exchange.Outcome) (own exchange.Trace, end func()) {
	span, own := t.begin(cmp.Or(document.Trace, traceIn(document.Headers)), "deliver "+outcome.Subscription, trace.SpanKindProducer)
	return own, func() {
		status, kind := string(outcome.Status), ""
		if outcome.Failure != nil {
			// Not its message, which may quote the document.
			status, kind = string(outcome.Failure.Outcome()), string(outcome.Failure.Kind)
		}
		span.SetAttributes(attribute.Int("bitween.attempt", outcome.Number))
		finish(span, status, outcome.Failure != nil, "error.type", kind,
			"bitween.exchange.id", outcome.ID.String(), "bitween.subscription", outcome.Subscription, "messaging.message.id", outcome.MessageID.String())
	}
}

// finish takes attributes as name, value, name, value, and leaves out the empty ones.
func finish(span trace.Span, status string, failed bool, pairs ...string) {
	attributes := []attribute.KeyValue{attribute.String("bitween.status", status)}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attributes = append(attributes, attribute.String(pairs[i], pairs[i+1]))
		}
	}
	if span.SetAttributes(attributes...); failed {
		span.SetStatus(codes.Error, status)
	}
	span.End()
}

func traceIn(headers exchange.Headers) (found exchange.Trace) {
	for name, value := range headers {
		if strings.EqualFold(name, parentHeader) {
			found.Parent, _ = exchange.PlainValue(value).(string)
		} else if strings.EqualFold(name, stateHeader) {
			found.State, _ = exchange.PlainValue(value).(string)
		}
	}
	return found
}

// Carry puts a span in an outgoing envelope, in place of the one that the producer sent.
func Carry(envelope *exchange.Envelope, own exchange.Trace) {
	envelope.Trace, envelope.Headers = own, maps.Clone(envelope.Headers)
	maps.DeleteFunc(envelope.Headers, func(name string, _ any) bool {
		return strings.EqualFold(name, parentHeader) || strings.EqualFold(name, stateHeader)
	})
	for name, value := range own.Headers() {
		envelope.Headers.Set(name, value)
	}
}
