package trial

import (
	"cmp"
	"maps"
	"slices"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// Entry is a way in. One of its fields is enough.
type Entry struct {
	Gateway         string `json:"gateway,omitempty" doc:"The gateway that the input comes through."`
	InformationType string `json:"informationType,omitempty" doc:"Or the information type on whose internal bus it comes."`
	Subscription    string `json:"subscription,omitempty" doc:"Runs only this subscription, whatever the routes and its filter say."`
	Partner         string `json:"partner,omitempty" doc:"The partner who posts it."`
}

// inlet also gives the document its origin, unless it keeps the one that it has.
func (e Entry) inlet(plan *catalog.Plan, document *exchange.Document) (*catalog.Inlet, error) {
	var problems spec.Problems
	gateway := find(&problems, plan.Gateways, "gateway", e.Gateway)
	informationType := find(&problems, plan.Types, "informationType", e.InformationType)
	target := find(&problems, plan.Subscriptions, "subscription", e.Subscription)
	if e.Partner != "" && plan.PartnerValue(e.Partner) == nil {
		problems.Add("partner", "there is no partner named %q", e.Partner)
	}
	if gateway != nil && informationType != nil && gateway.Type != informationType {
		problems.Add("informationType", "the gateway %s takes another; leave one of the two out", e.Gateway)
	}
	inlet := plan.InletOf(document)
	switch {
	case gateway != nil:
		inlet, document.Entry = &gateway.Inlet, exchange.Entry{Gateway: gateway.Name, DataSource: gateway.DataSource, Endpoint: gateway.Endpoint}
	case informationType != nil:
		inlet, document.Entry = &informationType.Bus, exchange.Entry{Gateway: informationType.Bus.Gateway}
	}
	document.Partner = cmp.Or(e.Partner, document.Partner)
	if target != nil {
		only := catalog.Inlet{Type: plan.Types[target.InformationType], Decodes: true}
		only.Candidates = []catalog.Candidate{{Subscription: target.Name, Conditions: []catalog.Condition{{Gateway: document.Gateway}}}}
		only.Sieve.Add(0, nil)
		if inlet != nil && inlet.Type == only.Type {
			only.SplitAt = inlet.SplitAt
		}
		inlet = &only
	}
	if inlet == nil && len(problems) == 0 {
		problems.Add("", "say how the input comes in: name a gateway, an informationType or a subscription")
	}
	return inlet, problems.Err()
}

func find[T any](problems *spec.Problems, known map[string]*T, field, name string) *T {
	if name != "" && known[name] == nil {
		problems.Add(field, "there is none named %q; %s", name, spec.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	return known[name]
}

// Envelope is what comes with a sample.
type Envelope struct {
	ContentType     string            `json:"contentType,omitempty" doc:"The input's content type, for its charset."`
	ContentEncoding string            `json:"contentEncoding,omitempty" doc:"gzip, if it is compressed."`
	Headers         map[string]string `json:"headers,omitempty" doc:"What $headers holds."`
}

// Around makes a document of a body.
func (e Envelope) Around(body []byte) exchange.Document {
	message := exchange.Message{Envelope: exchange.Envelope{ContentType: e.ContentType, ContentEncoding: e.ContentEncoding}, Body: body}
	for name, value := range e.Headers {
		message.Headers.Set(name, value)
	}
	return exchange.Document{Message: message}
}
