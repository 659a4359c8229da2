package intake

import (
	"fmt"
	"slices"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// largeBody is the size from which a decoded body is let go unless a mapping will need it.
const largeBody = 256 << 10

// FromBroker prepares a message that arrived on a data source's endpoint.
func (in *Intake) FromBroker(dataSource, endpoint string, incoming *adapter.Incoming) *Item {
	plan := in.catalog.Plan()
	item := in.newItem(exchange.Entry{DataSource: dataSource, Endpoint: endpoint}, incoming.Message)
	gateway := plan.GatewayAt(dataSource, endpoint)
	if gateway == nil {
		item.Park = exchange.Parking{Reason: exchange.UnclaimedEndpoint, Detail: "no gateway reads this endpoint"}
		return item
	}
	item.Document.Gateway = gateway.Name
	if incoming.Unreadable != "" {
		item.Park = exchange.Parking{Reason: exchange.Unreadable, Detail: incoming.Unreadable}
		return item
	}
	if size := len(incoming.Body); size > in.maxBody {
		item.Park = exchange.Parking{Reason: exchange.TooLarge, Detail: fmt.Sprintf("its %d bytes are over the limit of %s", size, spec.Size(in.maxBody))}
		return item
	}
	in.route(item, &gateway.Inlet)
	item.Key = brokerKey(item, plan.Sources[dataSource], gateway, incoming.Redelivered)
	if len(incoming.Body) > largeBody && !slices.ContainsFunc(item.Work, func(w exchange.Work) bool { return plan.Subscriptions[w.Subscription].Map != nil }) {
		item.scope = expr.NewScope(item.Document, gateway.Type.Reader)
	}
	return item
}

// FromBus prepares a document for the internal bus. Its MessageID, if any, is its key.
func (in *Intake) FromBus(informationType *catalog.Type, message exchange.Message) *Item {
	item := in.newItem(exchange.Entry{Gateway: informationType.Bus.Gateway}, message)
	in.route(item, &informationType.Bus)
	item.Key = busKey(item.Document)
	return item
}

// FromParked prepares a parked message for a gateway, whatever its size. One
// that was parked because of its key goes in without it: someone has looked.
func (in *Intake) FromParked(parked *exchange.Parked, plan *catalog.Plan, gateway *catalog.Gateway) *Item {
	item := in.newItem(exchange.Entry{Gateway: gateway.Name, DataSource: gateway.DataSource, Endpoint: gateway.Endpoint}, parked.Message)
	item.Unparks = parked.ID
	in.route(item, &gateway.Inlet)
	if source := plan.Sources[gateway.DataSource]; source != nil && parked.Original.IsZero() {
		item.Key = brokerKey(item, source, gateway, false)
	}
	return item
}

func (in *Intake) newItem(entry exchange.Entry, message exchange.Message) *Item {
	return &Item{Arrival: exchange.Arrival{Document: &exchange.Document{ID: in.store.NewID(), Entry: entry, Message: message}}}
}

// route reads the document and lists the work that it owes.
func (in *Intake) route(item *Item, inlet *catalog.Inlet) {
	document := item.Document
	document.InformationType, document.Status = inlet.Type.Name, exchange.Unrouted
	item.scope = expr.NewScope(document, inlet.Type.Reader)
	var err error
	if inlet.Decodes {
		_, err = item.scope.Input()
	} else {
		err = inlet.Type.Reader.Check(document.Body)
	}
	if err != nil {
		document.Status, document.Error = exchange.Invalid, err.Error()
		return
	}
	promote(item.scope, inlet.Type.Promoted)
	for _, candidate := range inlet.Candidates {
		gateway, matched, failure := candidate.Match(item.scope)
		if !matched && failure == nil {
			continue
		}
		// A condition that failed is owed too: the pipeline runs it again and records the failure.
		work := exchange.Work{Attempt: exchange.FirstAttempt(in.store.NewID(), document.ID, candidate.Subscription, gateway)}
		work.Undecided = !matched
		if candidate.IsFilter || !in.catalog.Plan().Holds(gateway) {
			work.Due = time.Now()
		}
		item.Work, document.Status = append(item.Work, work), exchange.Routed
	}
}
