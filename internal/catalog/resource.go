// Package catalog is what users configure: the resources, their validation,
// and the Plan that the running hub follows. Files, the API and the store all
// go through the same Parse and the same Compile.
package catalog

import (
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Resource is one named piece of configuration. It is never changed once it is part of a Plan.
type Resource interface {
	Ref() Ref
}

// InformationType is a kind of business document.
type InformationType struct {
	Name     string                `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	Format   string                `json:"format" required:"false" default:"json" enum:"json,text,binary" doc:"How a body is read."`
	Promoted map[string]*expr.Expr `json:"promoted,omitempty" doc:"Named expressions whose values are kept for search."`
}

// DataSource is a stored connection to a broker.
type DataSource struct {
	Name                string         `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	Provider            string         `json:"provider" required:"true" doc:"The kind of broker."`
	Paused              bool           `json:"paused,omitempty" doc:"Stops consuming. Deliveries through it go on."`
	ConsumeOn           string         `json:"consumeOn,omitempty" enum:"oneNode,everyNode" doc:"everyNode is for a queue that outgrows one. Left out, one node consumes."`
	DedupeWindow        spec.Duration  `json:"dedupeWindow" required:"false" default:"30d" doc:"How long a message's key is remembered; 0 turns deduplication off."`
	DedupeScope         string         `json:"dedupeScope" required:"false" default:"endpoint" enum:"endpoint,dataSource" doc:"Whether a key is unique for each endpoint or across all of them."`
	MaxInFlightMessages int            `json:"maxInFlightMessages" required:"false" default:"10000" min:"1" doc:"The most messages held in memory between the broker and the store."`
	MaxInFlightBytes    spec.Size      `json:"maxInFlightBytes" required:"false" default:"32MiB" min:"64KiB" max:"1GiB" doc:"The same, in bytes."`
	Settings            map[string]any `json:"settings,omitempty" doc:"The provider's settings."`
}

// BusGateway is an entry point: an endpoint of a data source, or the internal bus.
type BusGateway struct {
	Name            string         `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	InformationType string         `json:"informationType" required:"true" doc:"The information type that its messages are read as. It never changes."`
	DataSource      string         `json:"dataSource,omitempty" doc:"The data source to read. Leave out, with endpoint, to read the internal bus."`
	Endpoint        string         `json:"endpoint,omitempty" doc:"What to read there, such as a queue."`
	Paused          bool           `json:"paused,omitempty" doc:"Stops consuming or, on the internal bus, holds the deliveries that it routes."`
	DedupeKey       *expr.Expr     `json:"dedupeKey,omitempty" doc:"An expression that replaces the broker's message id as the key."`
	Settings        map[string]any `json:"settings,omitempty" doc:"Settings that override the data source's for this endpoint."`
	Routes          []Route        `json:"routes,omitempty" doc:"Where its documents go. Every route that matches runs."`
}

// Route leads a gateway's documents to a subscription.
type Route struct {
	Subscription string     `json:"subscription" required:"true" doc:"The subscription to run."`
	When         *expr.Expr `json:"when,omitempty" doc:"A condition. Left out, every document matches."`
}

// Subscription maps a document, then delivers it.
type Subscription struct {
	Name            string     `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	InformationType string     `json:"informationType" required:"true" doc:"The information type that it takes."`
	Filter          *expr.Expr `json:"filter,omitempty" doc:"A condition that takes matching documents from every entry point, in place of routes."`
	Map             *expr.Expr `json:"map,omitempty" doc:"An expression that makes the output. Left out, the bytes go out as they came in."`
	Format          string     `json:"format,omitempty" enum:"json,text,binary" doc:"How the mapping's result is written. Left out, as JSON."`
	RetryPolicy     string     `json:"retryPolicy,omitempty" enum:"none" doc:"none for no automatic retries. Left out, the built-in policy."`
	Delivery        *Delivery  `json:"delivery,omitempty" doc:"Where the output goes. Left out, it is only recorded."`
}

// Delivery names an adapter and what it needs.
type Delivery struct {
	Adapter    string         `json:"adapter" required:"true" doc:"The delivery adapter, such as bitween.http."`
	DataSource string         `json:"dataSource,omitempty" doc:"The data source to send through, for a broker."`
	Settings   map[string]any `json:"settings,omitempty" doc:"The adapter's settings."`
}

func (r *InformationType) Ref() Ref { return Ref{InformationTypes, r.Name} }
func (r *DataSource) Ref() Ref      { return Ref{DataSources, r.Name} }
func (r *BusGateway) Ref() Ref      { return Ref{BusGateways, r.Name} }
func (r *Subscription) Ref() Ref    { return Ref{Subscriptions, r.Name} }

// NoRetries is the retryPolicy that turns automatic retries off.
const NoRetries = "none"

// KeysSpanEndpoints reports whether one key is the same message on every endpoint.
func (r *DataSource) KeysSpanEndpoints() bool { return r.DedupeScope == "dataSource" }

// OnEveryNode reports whether every enabled node consumes, without a lease.
func (r *DataSource) OnEveryNode() bool { return r.ConsumeOn == "everyNode" }
