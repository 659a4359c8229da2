package intake

import (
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

func brokerKey(item *Item, source *catalog.Source, gateway *catalog.Gateway, redelivered bool) *exchange.Key {
	if source.DedupeWindow == 0 {
		return nil
	}
	document, now := item.Document, time.Now()
	key := &exchange.Key{Body: exchange.DigestOf(document.Body)}
	id := identify(item, gateway.DedupeKey)
	if id == "" {
		key.Kind, key.Realm, key.Horizon = exchange.BodyKey, bodyRealm, exchange.NoHolder
		key.Hash = exchange.HashKey(bodyRealm, source.Name, document.Endpoint, strconv.FormatInt(int64(key.Body), 16))
		if redelivered {
			key.Horizon = exchange.HorizonOf(bodyWindow, now)
		}
		return key
	}
	endpoint := document.Endpoint
	if source.KeysSpanEndpoints() {
		endpoint = ""
	}
	key.Kind, key.Realm, key.Horizon = exchange.BrokerKey, source.Name, exchange.HorizonOf(source.DedupeWindow.Std(), now)
	key.Hash = exchange.HashKey(source.Name, endpoint, id)
	return key
}

// identify gives the gateway's dedupeKey, or else the broker's message id.
func identify(item *Item, dedupeKey *expr.Expr) string {
	document := item.Document
	if dedupeKey == nil || document.Status == exchange.Invalid {
		return document.MessageID
	}
	var key string
	value, _, err := dedupeKey.Optional(item.scope)
	if err == nil && !isEmpty(value) {
		key, err = expr.Text(value)
	}
	if err != nil {
		document.Notes = append(document.Notes, "dedupeKey: "+err.Error())
	}
	if key == "" {
		return document.MessageID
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
