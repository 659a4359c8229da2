package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// A key's realm is its data source's name, or one of these, which no name can be.
const (
	busRealm  = ":bus"
	bodyRealm = ":body"
)

const (
	// standardWindow is for posts, and for keys whose data source is gone.
	standardWindow = 30 * 24 * time.Hour
	// bodyWindow is how long a body without a key counts as just stored.
	bodyWindow = time.Hour
)

// giveBrokerKeys takes the gateway's dedupeKey, or else the broker's message id.
// Where the gateway splits, dedupeKey is for the parts.
func (item *Item) giveBrokerKeys(source *catalog.Source, gateway *catalog.Gateway, redelivered bool) {
	if source.DedupeWindow == 0 {
		return
	}
	document, id := item.Document, item.Document.MessageID
	if document.Status == exchange.Routed || document.Status == exchange.Unrouted {
		id = cmp.Or(evaluateKey(gateway.DedupeKey, item.scopes[0]), id)
	}
	if id == "" {
		item.Key = bodyKey(document, source, redelivered)
	} else {
		item.Key = brokerKey(document, source, id)
	}
	item.givePartKeys(source, gateway)
}

// givePartKeys leaves a part without dedupeKey to its message's key, which covers it.
func (item *Item) givePartKeys(source *catalog.Source, gateway *catalog.Gateway) {
	if source == nil || source.DedupeWindow == 0 {
		return
	}
	for i, part := range item.Parts {
		if id := evaluateKey(gateway.DedupeKey, item.scopes[i]); id != "" {
			// A message is often named after what is in it, and must not collide with that.
			part.Key = brokerKey(part.Document, source, id, "part")
		}
	}
}

func brokerKey(document *exchange.Document, source *catalog.Source, id ...string) *exchange.Key {
	endpoint := document.Endpoint
	if source.KeysSpanEndpoints() {
		endpoint = ""
	}
	return &exchange.Key{
		Hash: exchange.HashKey(append([]string{source.Name, endpoint}, id...)...), Kind: exchange.BrokerKey, Realm: source.Name,
		Body: exchange.DigestOf(document.Body), Horizon: exchange.HorizonOf(source.DedupeWindow.Std(), time.Now()),
	}
}

func bodyKey(document *exchange.Document, source *catalog.Source, redelivered bool) *exchange.Key {
	key := &exchange.Key{Kind: exchange.BodyKey, Realm: bodyRealm, Body: exchange.DigestOf(document.Body), Horizon: exchange.NoHolder}
	key.Hash = exchange.HashKey(bodyRealm, source.Name, document.Endpoint, document.RoutingKey, strconv.FormatInt(int64(key.Body), 16))
	if redelivered {
		key.Horizon = exchange.HorizonOf(bodyWindow, time.Now())
	}
	return key
}

// evaluateKey is empty if there is no dedupeKey, or it gives nothing or fails.
func evaluateKey(dedupeKey *expr.Expr, scope *expr.Scope) (key string) {
	if dedupeKey == nil {
		return ""
	}
	value, _, err := dedupeKey.Optional(scope)
	if err == nil && !isEmpty(value) {
		key, err = expr.Text(value)
	}
	if err != nil {
		scope.Document.Notes = append(scope.Document.Notes, "dedupeKey: "+err.Error())
	}
	return key
}

// isEmpty also holds for [.a, .b] when both are missing, which would otherwise
// give every such document the same key.
func isEmpty(value any) bool {
	switch v := value.(type) {
	case []any:
		return !slices.ContainsFunc(v, func(part any) bool { return !isEmpty(part) })
	case map[string]any:
		return isEmpty(slices.Collect(maps.Values(v)))
	}
	return value == nil || value == ""
}

func callerKey(document *exchange.Document, within string) *exchange.Key {
	if document.MessageID == "" {
		return nil
	}
	return &exchange.Key{
		Hash: exchange.HashKey(busRealm, within, document.MessageID), Kind: exchange.CallerKey, Realm: busRealm,
		Body: exchange.DigestOf(document.Body), Horizon: exchange.HorizonOf(standardWindow, time.Now()),
	}
}

// PurgeKeys deletes the keys that are past their windows.
func (in *Intake) PurgeKeys(ctx context.Context) error {
	now := time.Now()
	_, err := in.store.PurgeKeys(ctx, func(realm string) int64 { return exchange.HorizonOf(windowOf(in.catalog.Plan(), realm), now) })
	return err
}

func windowOf(plan *catalog.Plan, realm string) time.Duration {
	if source := plan.Sources[realm]; source != nil {
		return source.DedupeWindow.Std()
	}
	if realm == bodyRealm {
		return bodyWindow
	}
	return standardWindow
}
