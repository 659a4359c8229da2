package intake

import (
	"context"
	"log/slog"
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
	// standardWindow is for the internal bus, and for keys whose data source is gone.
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

func busKey(document *exchange.Document) *exchange.Key {
	if document.MessageID == "" {
		return nil
	}
	return &exchange.Key{
		Hash: exchange.HashKey(busRealm, document.InformationType, document.MessageID), Kind: exchange.CallerKey, Realm: busRealm,
		Body: exchange.DigestOf(document.Body), Horizon: exchange.HorizonOf(standardWindow, time.Now()),
	}
}

// PurgeKeys deletes expired keys until ctx ends. They count as absent already,
// so this only frees space, and rests a hundred times as long as it works.
func (in *Intake) PurgeKeys(ctx context.Context, ourTurn func() bool) {
	for rest := time.Minute; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		if !ourTurn() {
			continue
		}
		start := time.Now()
		_, err := in.store.PurgeKeys(ctx, func(realm string) int64 { return exchange.HorizonOf(windowOf(in.catalog.Plan(), realm), start) })
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot purge expired dedupe keys", "error", err)
		}
		rest = max(time.Minute, 100*time.Since(start))
	}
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
