package intake

import (
	"fmt"
	"slices"
	"strings"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/routing"
	"bitween/internal/spec"
)

// A decoded body is several times its size. From largeBody it is let go unless
// a mapping will need it; from hugeBody the mapping decodes it again.
const largeBody, hugeBody = 256 << 10, 4 << 20

// FromBroker prepares a message that arrived on a data source's endpoint.
func (in *Intake) FromBroker(dataSource, endpoint string, incoming *adapter.Incoming) *Item {
	plan := in.catalog.Plan()
	item := in.newItem(exchange.Entry{DataSource: dataSource, Endpoint: endpoint}, incoming.Message)
	gateway := plan.GatewayAt(dataSource, endpoint)
	if gateway != nil {
		item.Document.Gateway, item.Bookmark = gateway.Name, incoming.Bookmark
	}
	switch size := len(incoming.Body); {
	case incoming.OnlyBookmark:
		item.OnlyBookmark = true
	case gateway == nil:
		item.Park = exchange.Parking{Reason: exchange.UnclaimedEndpoint, Detail: "no gateway reads this endpoint"}
	case incoming.Unreadable != "":
		item.Park = exchange.Parking{Reason: exchange.Unreadable, Detail: incoming.Unreadable}
	case size > in.maxBody:
		item.Park = exchange.Parking{Reason: exchange.TooLarge, Detail: fmt.Sprintf("its %d bytes are over the limit of %s", size, spec.Size(in.maxBody))}
	default:
		in.route(item, plan, &gateway.Inlet)
		item.giveBrokerKeys(plan.Sources[dataSource], gateway, incoming.Redelivered)
		item.shedDecoded(plan)
	}
	return item
}

// shedDecoded lets go of decoded bodies that are not worth their memory until the commit.
func (item *Item) shedDecoded(plan *catalog.Plan) {
	maps := func(w exchange.Work) bool { return plan.Subscriptions[w.Subscription].Map != nil }
	for i, arrival := range item.Routed() {
		size, mayBeHuge := len(arrival.Document.Body), strings.Contains(strings.ToLower(arrival.Document.ContentEncoding), "gzip")
		if mayBeHuge || len(item.Parts) > CommitItems || size > hugeBody || size > largeBody && !slices.ContainsFunc(arrival.Work, maps) {
			item.scopes[i] = expr.NewScope(arrival.Document, item.scopes[i].Decoder())
		}
	}
}

// FromBus prepares a document for the internal bus. Its MessageID, if any, is its key.
func (in *Intake) FromBus(plan *catalog.Plan, informationType *catalog.Type, message exchange.Message) *Item {
	item := in.newItem(exchange.Entry{Gateway: informationType.Bus.Gateway}, message)
	in.route(item, plan, &informationType.Bus)
	item.Key = callerKey(item.Document, informationType.Name)
	item.shedDecoded(plan)
	return item
}

// FromPartner prepares a post to an API gateway. Its MessageID, if any, is its key.
func (in *Intake) FromPartner(plan *catalog.Plan, gateway *catalog.Gateway, partner string, message exchange.Message) *Item {
	item := in.newItem(exchange.Entry{Gateway: gateway.Name, Partner: partner}, message)
	in.route(item, plan, &gateway.Inlet)
	// The partner is told of an invalid document, and will send the mended one under the same key.
	if item.Document.Status != exchange.Invalid {
		item.Key = callerKey(item.Document, gateway.Name+"/"+partner)
	}
	item.shedDecoded(plan)
	return item
}

// Again prepares a new document like a stored one, to be routed by today's
// configuration. A retry takes the old one's place; a replay stands beside it.
func (in *Intake) Again(old *exchange.Document, isRetry bool) (*Item, error) {
	plan := in.catalog.Plan()
	inlet := plan.InletOf(old)
	if inlet == nil {
		return nil, fmt.Errorf("%w: its gateway or information type no longer exists", exchange.ErrWrongState)
	}
	if isRetry && (old.Status == exchange.Routed || old.Status == exchange.Split) {
		return nil, fmt.Errorf("%w: it is a document that was routed; retry one of its deliveries, or replay it", exchange.ErrWrongState)
	}
	item := in.newItem(old.Entry, old.Message)
	item.Document.Lineage = exchange.Lineage{Journey: old.Root(), Parent: old.ID, Depth: old.Depth}
	if isRetry {
		item.Document.Parent, item.Document.RetryOf = old.Parent, old.ID
	}
	in.route(item, plan, inlet)
	if gateway := plan.Gateways[old.Gateway]; isRetry && gateway != nil {
		item.givePartKeys(plan.Sources[gateway.DataSource], gateway)
	}
	// Someone has asked for it, and would not expect it to drop out of sight.
	item.NeedsAttention = item.NeedsAttention || isRetry && item.Document.Status == exchange.Unrouted
	return item, nil
}

// FromParked prepares a parked message for a gateway, whatever its size. One
// that was parked because of its key goes in without it: someone has looked.
func (in *Intake) FromParked(parked *exchange.Parked, plan *catalog.Plan, gateway *catalog.Gateway) *Item {
	item := in.newItem(exchange.Entry{Gateway: gateway.Name, DataSource: gateway.DataSource, Endpoint: gateway.Endpoint}, parked.Message)
	item.Unparks = parked.ID
	in.route(item, plan, &gateway.Inlet)
	if source := plan.Sources[gateway.DataSource]; source != nil && parked.Original.IsZero() {
		item.giveBrokerKeys(source, gateway, false)
	} else {
		item.givePartKeys(source, gateway)
	}
	return item
}

func (in *Intake) newItem(entry exchange.Entry, message exchange.Message) *Item {
	return &Item{Arrival: exchange.Arrival{Document: &exchange.Document{ID: in.store.NewID(), Entry: entry, Message: message}}}
}

func (in *Intake) route(item *Item, plan *catalog.Plan, inlet *catalog.Inlet) {
	item.scopes = routing.Router{Plan: plan, NewID: in.store.NewID}.Admit(&item.Arrival, inlet)
}
