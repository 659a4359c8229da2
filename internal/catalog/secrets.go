package catalog

import (
	"reflect"

	"bitween/internal/adapter"
	"bitween/internal/spec"
)

// adapterSettings is the part of a resource that an adapter declares, and so
// the only part that can hold secrets.
type adapterSettings struct {
	declared reflect.Type
	field    string
	// through is the data source that decides where a delivery's secrets go.
	through string
	values  map[string]any
	// with returns a copy of the resource that has other values.
	with func(map[string]any) Resource
}

func settingsOf(resource Resource, adapters adapter.Registry) (adapterSettings, bool) {
	switch r := resource.(type) {
	case *DataSource:
		if provider, ok := adapters.Providers[r.Provider]; ok {
			return adapterSettings{reflect.TypeOf(provider.NewSettings()), "settings", "", r.Settings, func(values map[string]any) Resource {
				source := *r
				source.Settings = values
				return &source
			}}, true
		}
	case *Subscription:
		if r.Delivery == nil {
			break
		}
		if delivery, ok := adapters.Deliveries[r.Delivery.Adapter]; ok {
			return adapterSettings{reflect.TypeOf(delivery.NewSettings()), "delivery.settings", r.Delivery.DataSource, r.Delivery.Settings, func(values map[string]any) Resource {
				subscription, delivery := *r, *r.Delivery
				subscription.Delivery, delivery.Settings = &delivery, values
				return &subscription
			}}, true
		}
	}
	return adapterSettings{}, false
}

// redact returns resource as it may be shown.
func redact(resource Resource, adapters adapter.Registry) Resource {
	if settings, ok := settingsOf(resource, adapters); ok {
		return settings.with(spec.Redact(settings.declared, settings.values))
	}
	return resource
}

// restore fills resource's hidden secrets from stored, which may be nil.
func restore(resource, stored Resource, adapters adapter.Registry) (Resource, spec.Problems) {
	settings, ok := settingsOf(resource, adapters)
	if !ok {
		return resource, nil
	}
	old, _ := settingsOf(stored, adapters)
	if old.declared != settings.declared || old.through != settings.through {
		old.values = nil
	}
	values, unrestored := spec.Restore(settings.declared, settings.values, old.values)
	var problems spec.Problems
	problems.Nest(spec.Join(resource.Ref().Path(), settings.field), unrestored)
	return settings.with(values), problems
}
