package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
	"bitween/internal/supervisor"
)

// probeTime bounds a Test or a Discover.
const probeTime = 45 * time.Second

// Tested is the result of a Test.
type Tested struct {
	OK     bool            `json:"ok" doc:"No check failed."`
	Node   string          `json:"node" doc:"The node that ran the checks."`
	Checks []adapter.Check `json:"checks" nullable:"false"`
}

// Discovered is a page of a broker's endpoints.
type Discovered struct {
	List[FoundEndpoint]
	Node string `json:"node" doc:"The node that asked."`
}

// FoundEndpoint is one of them.
type FoundEndpoint struct {
	adapter.Found
	Gateway string `json:"gateway,omitempty" doc:"The gateway that reads it."`
}

type testInput struct {
	ByName
	Upload
	Endpoints []string `query:"endpoint,explode" doc:"An endpoint to check besides those of the saved gateways. May be repeated."`
}

type discoverInput struct {
	ByName
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (s *Server) registerSources(routes huma.API) {
	unsaved := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[catalog.DataSource](), true, "")
	handle(routes, mayTake(call("POST /data-sources/{name}/test", "test-data-source", "Test a data source, as saved or as the body has it"), unsaved), s.testSource)
	handle(routes, call("GET /data-sources/{name}/discover", "discover-endpoints", "List a broker's endpoints"), s.discover)
	handle(routes, call("GET /data-sources/{name}/status", "get-data-source-status", "How a data source is doing"), s.sourceStatus)
}

func noSource(name string) error {
	return fmt.Errorf("%s %w", catalog.Ref{Kind: catalog.DataSources, Name: name}, catalog.ErrNotFound)
}

func (s *Server) sourceStatus(ctx context.Context, in *ByName) (supervisor.SourceStatus, error) {
	status, found := s.Supervisor.Status(ctx, in.Name)
	if !found {
		return status, noSource(in.Name)
	}
	return status, nil
}

func (s *Server) testSource(ctx context.Context, in *testInput) (Tested, error) {
	source, err := s.sourceToTest(in)
	if err != nil {
		return Tested{}, err
	}
	var endpoints []adapter.Endpoint
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(in.Endpoints, maps.Keys(source.Gateways))))) {
		endpoint := adapter.Endpoint{Name: name, Settings: source.Connector}
		if gateway := source.Gateways[name]; gateway != nil {
			endpoint = gateway.Reads()
		} else if err := source.Connector.CheckEndpoint(name); err != nil {
			return Tested{}, huma.Error422UnprocessableEntity("endpoint: " + err.Error())
		}
		endpoints = append(endpoints, endpoint)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	checks := source.Connector.Test(ctx, endpoints)
	return Tested{!slices.ContainsFunc(checks, func(c adapter.Check) bool { return c.Status == adapter.Failed }), s.Node, checks}, nil
}

func (s *Server) sourceToTest(in *testInput) (*catalog.Source, error) {
	fields, err := in.readTree()
	plan := s.Catalog.Plan()
	if err == nil && len(fields) > 0 {
		fields["name"] = in.Name
		plan, err = s.Catalog.Preview(catalog.Edit{Tree: map[string]any{catalog.DataSources.Section: []any{fields}}})
	}
	if err != nil && !errors.Is(err, errNoBody) {
		return nil, err
	}
	if plan.Sources[in.Name] == nil {
		return nil, noSource(in.Name)
	}
	return plan.Sources[in.Name], nil
}

func (s *Server) discover(ctx context.Context, in *discoverInput) (Discovered, error) {
	source := s.Catalog.Plan().Sources[in.Name]
	if source == nil {
		return Discovered{}, noSource(in.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	found, next, err := source.Connector.Discover(ctx, slices.Sorted(maps.Keys(source.Gateways)), in.Cursor)
	if err != nil {
		return Discovered{}, huma.Error502BadGateway(err.Error())
	}
	page := Discovered{Node: s.Node, List: List[FoundEndpoint]{Items: make([]FoundEndpoint, len(found))}}
	for i, one := range found {
		if page.Items[i].Found = one; source.Gateways[one.Endpoint] != nil {
			page.Items[i].Gateway = source.Gateways[one.Endpoint].Name
		}
	}
	if next != "" {
		page.Next = &next
	}
	return page, nil
}
