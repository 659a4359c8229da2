package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/spec"
)

// Settings is every setting that this build knows, for making forms.
type Settings struct {
	Kinds      map[string][]spec.Setting   `json:"kinds" doc:"By their path in the API."`
	Providers  map[string]ProviderSettings `json:"providers"`
	Deliveries map[string]DeliverySettings `json:"deliveries"`
}

// ProviderSettings are a kind of data source's.
type ProviderSettings struct {
	Settings         []spec.Setting `json:"settings" nullable:"false"`
	EndpointSettings []spec.Setting `json:"endpointSettings" nullable:"false" doc:"Those that a gateway can override."`
	Polled           bool           `json:"polled,omitempty" doc:"A subscription's receive reads it, not a gateway."`
}

// DeliverySettings are a delivery adapter's.
type DeliverySettings struct {
	Providers []string       `json:"providers,omitempty" nullable:"false" doc:"The kinds of data source that it sends through, if any."`
	Settings  []spec.Setting `json:"settings" nullable:"false"`
}

// FileOrigin is a resource that was last written from a file.
type FileOrigin struct {
	Kind string `json:"kind" doc:"Its kind's path in the API."`
	Name string `json:"name"`
	File string `json:"file"`
}

func (s *Server) registerSettings(routes huma.API) {
	handle(routes, call("GET /settings", "get-settings", "The settings of every kind of resource and every adapter"), func(context.Context, *struct{}) (Settings, error) {
		all := Settings{map[string][]spec.Setting{}, map[string]ProviderSettings{}, map[string]DeliverySettings{}}
		for _, kind := range catalog.Kinds {
			all.Kinds[kind.Path] = spec.Describe(kind.New())
		}
		for name, provider := range s.Catalog.Adapters().Providers {
			_, polled := provider.NewSettings().(adapter.Polled)
			all.Providers[name] = ProviderSettings{spec.Describe(provider.NewSettings()), spec.Describe(provider.NewEndpointSettings()), polled}
		}
		for name, delivery := range s.Catalog.Adapters().Deliveries {
			all.Deliveries[name] = DeliverySettings{delivery.Providers, spec.Describe(delivery.NewSettings())}
		}
		return all, nil
	})
	handle(routes, call("GET /origins", "list-origins", "The resources that were last written from a file"), func(ctx context.Context, _ *struct{}) (List[FileOrigin], error) {
		plan, list := s.Catalog.Newest(ctx), List[FileOrigin]{Items: []FileOrigin{}}
		for _, ref := range plan.Config.Refs() {
			if file := plan.Origins[ref]; file != "" {
				list.Items = append(list.Items, FileOrigin{ref.Kind.Path, ref.Name, file})
			}
		}
		return list, nil
	})
}
