// Package catalog is what users configure: the resources, their validation,
// and the Plan that the running hub follows. Files, the API and the store all
// go through the same Parse and the same Compile.
package catalog

import (
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/schema"
	"bitween/internal/spec"
)

// Resource is one named piece of configuration. It is never changed once it is part of a Plan.
type Resource interface {
	Ref() Ref
}

// InformationType is a kind of business document.
type InformationType struct {
	Name string `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	format.Reading
	Schema    *schema.Schema        `json:"schema,omitempty" doc:"A JSON Schema that every document must satisfy. In a file, also the path of one."`
	Promoted  map[string]*expr.Expr `json:"promoted,omitempty" doc:"Named expressions whose values are kept for search."`
	Retention spec.Duration         `json:"retention" required:"false" default:"30d" min:"1s" doc:"How long a journey that began with this type is kept once it has finished."`
}

// DataSource is a stored connection to a broker or a database.
type DataSource struct {
	Name                string         `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	Provider            string         `json:"provider" required:"true" doc:"The kind of broker or database."`
	Paused              bool           `json:"paused,omitempty" doc:"Stops consuming. Deliveries through it go on."`
	ConsumeOn           string         `json:"consumeOn,omitempty" enum:"oneNode,everyNode" doc:"everyNode is for a queue that outgrows one. Left out, one node consumes."`
	DedupeWindow        spec.Duration  `json:"dedupeWindow" required:"false" default:"30d" doc:"How long a message's key is remembered; 0 turns deduplication off."`
	DedupeScope         string         `json:"dedupeScope" required:"false" default:"endpoint" enum:"endpoint,dataSource" doc:"Whether a key is unique for each endpoint or across all of them."`
	MaxInFlightMessages int            `json:"maxInFlightMessages" required:"false" default:"10000" min:"1" doc:"The most messages held in memory between the broker and the store."`
	MaxInFlightBytes    spec.Size      `json:"maxInFlightBytes" required:"false" default:"16MiB" min:"64KiB" max:"1GiB" doc:"The same, in bytes."`
	Settings            map[string]any `json:"settings,omitempty" doc:"The provider's settings."`
}

// BusGateway is an entry point: an endpoint of a data source, or the internal bus.
type BusGateway struct {
	Name            string         `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	InformationType string         `json:"informationType" required:"true" doc:"The information type that its messages are read as. It never changes."`
	DataSource      string         `json:"dataSource,omitempty" doc:"The data source to read. Leave out, with endpoint, to read the internal bus."`
	Endpoint        string         `json:"endpoint,omitempty" doc:"What to read there, such as a queue."`
	Paused          bool           `json:"paused,omitempty" doc:"Stops consuming or, on the internal bus, holds the deliveries that it routes."`
	Split           *format.Split  `json:"split,omitempty" doc:"Makes a document of each part of a message: lines, rows, or a path such as .orders[]."`
	DedupeKey       *expr.Expr     `json:"dedupeKey,omitempty" doc:"An expression that replaces the broker's message id as the key. With split, the key of each part."`
	Settings        map[string]any `json:"settings,omitempty" doc:"Settings that override the data source's for this endpoint."`
	Routes          []Route        `json:"routes,omitempty" doc:"Where its documents go. Every route that matches runs."`
	FlagUnrouted    bool           `json:"flagUnrouted,omitempty" doc:"Makes a document that matches nothing need attention."`
}

// APIGateway is an entry point to which partners post documents.
type APIGateway struct {
	Name            string        `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'. No bus gateway may have it too."`
	InformationType string        `json:"informationType" required:"true" doc:"The information type that posts are read as. It never changes."`
	Partners        []string      `json:"partners" required:"true" doc:"The partners who may post."`
	Paused          bool          `json:"paused,omitempty" doc:"Answers posts with 503."`
	Split           *format.Split `json:"split,omitempty" doc:"Makes a document of each part of a message: lines, rows, or a path such as .orders[]."`
	MaxBodySize     spec.Size     `json:"maxBodySize,omitempty" min:"1B" doc:"The largest body. Left out or larger, the server's limit."`
	RateLimit       spec.Rate     `json:"rateLimit" required:"false" default:"10000/s" doc:"The most posts of one partner to one node."`
	RespondWith     string        `json:"respondWith,omitempty" doc:"A subscription whose response a post waits for. Left out, it gets 202 after the commit."`
	Timeout         spec.Duration `json:"timeout" required:"false" default:"30s" min:"10ms" max:"5m" doc:"How long a post waits for that response before it gets 202."`
	Routes          []Route       `json:"routes,omitempty" doc:"Where its documents go. Every route that matches runs."`
	FlagUnrouted    bool          `json:"flagUnrouted,omitempty" doc:"Makes a document that matches nothing need attention."`
}

// Partner is an outside party. Its keys are not configuration: the API makes and revokes them.
type Partner struct {
	Name       string         `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	Properties map[string]any `json:"properties,omitempty" doc:"Values that expressions see as $partner.properties. They are not secret."`
}

// Route leads a gateway's documents to a subscription.
type Route struct {
	Subscription string     `json:"subscription" required:"true" doc:"The subscription to run."`
	When         *expr.Expr `json:"when,omitempty" doc:"A condition. Left out, every document matches."`
	Partner      string     `json:"partner,omitempty" doc:"The partner that it runs for. Left out, the one who posted, if any."`
}

// Subscription maps a document, then delivers it.
type Subscription struct {
	Name            string     `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	InformationType string     `json:"informationType" required:"true" doc:"The information type that it takes."`
	Receive         *Receive   `json:"receive,omitempty" doc:"Polls a database for its documents."`
	Filter          *expr.Expr `json:"filter,omitempty" doc:"A condition that takes matching documents from every entry point, in place of routes."`
	Map             *expr.Expr `json:"map,omitempty" doc:"An expression that makes the output. Left out, the bytes go out as they came in."`
	format.Writing
	OrderBy     *OrderBy   `json:"orderBy,omitempty" doc:"An expression: documents with one value are delivered in the order stored. Left out, the destination's or else the source's FIFO group; none for no order."`
	RetryPolicy string     `json:"retryPolicy,omitempty" doc:"A retry policy, or none. Left out, the built-in one."`
	Next        string     `json:"next,omitempty" doc:"A subscription that gets this one's response or, without a delivery, its output."`
	PublishAs   string     `json:"publishAs,omitempty" doc:"An information type, as which the same goes on the internal bus."`
	Paused      bool       `json:"paused,omitempty" doc:"Keeps its deliveries pending, and stops its receive."`
	Concurrency int        `json:"concurrency,omitempty" min:"1" max:"1000" doc:"The most deliveries under way at once, across all nodes. Left out, the adapter's own number on each."`
	RateLimit   *spec.Rate `json:"rateLimit,omitempty" doc:"The most deliveries, like 100/s or 30/m, across all nodes."`
	Delivery    *Delivery  `json:"delivery,omitempty" doc:"Where the output goes. Left out, it is only recorded."`
}

// Delivery names an adapter and what it needs.
type Delivery struct {
	Adapter    string         `json:"adapter" required:"true" doc:"The delivery adapter, such as bitween.http."`
	DataSource string         `json:"dataSource,omitempty" doc:"The data source to send through, for a broker or a database."`
	Settings   map[string]any `json:"settings,omitempty" doc:"The adapter's settings."`
}

func (r *InformationType) Ref() Ref { return Ref{InformationTypes, r.Name} }
func (r *DataSource) Ref() Ref      { return Ref{DataSources, r.Name} }
func (r *BusGateway) Ref() Ref      { return Ref{BusGateways, r.Name} }
func (r *APIGateway) Ref() Ref      { return Ref{APIGateways, r.Name} }
func (r *Partner) Ref() Ref         { return Ref{Partners, r.Name} }
func (r *RetryPolicy) Ref() Ref     { return Ref{RetryPolicies, r.Name} }
func (r *Subscription) Ref() Ref    { return Ref{Subscriptions, r.Name} }

// HasOnlyText reports whether its format has no way to tell a number from text.
func (r *InformationType) HasOnlyText() bool { return r.Format == "xml" || r.Format == "csv" }

// KeysSpanEndpoints reports whether one key is the same message on every endpoint.
func (r *DataSource) KeysSpanEndpoints() bool { return r.DedupeScope == "dataSource" }

// OnEveryNode reports whether every enabled node consumes, without a lease.
func (r *DataSource) OnEveryNode() bool { return r.ConsumeOn == "everyNode" }
