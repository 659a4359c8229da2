package api

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/adapter"
	"bitween/internal/auth"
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
	OnNode
}

type discoverInput struct {
	ByName
	OnNode
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (s *Server) registerSources(routes huma.API) {
	unsaved := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[catalog.DataSource](), true, "")
	handle(routes, mayTake(needs(auth.Operator, call("POST /data-sources/{name}/test", "test-data-source", "Test a data source, as saved or as the body has it: the data source, or a whole configuration")), "application/json", unsaved), s.testSource)
	handle(routes, needs(auth.Operator, call("GET /data-sources/{name}/discover", "discover-endpoints", "List a broker's endpoints")), s.discoverEndpoints)
	handle(routes, call("GET /data-sources/{name}/status", "get-data-source-status", "How a data source is doing"), s.sourceStatus)
}

func (s *Server) sourceStatus(ctx context.Context, in *ByName) (supervisor.SourceStatus, error) {
	source := s.Catalog.Plan().Sources[in.Name]
	if source == nil {
		return supervisor.SourceStatus{}, missing(catalog.DataSources, in.Name)
	}
	depths := s.Outlets.Depths(ctx, source)
	health, err := s.Member.Health(ctx)
	status := health.Status(source)
	for i := range status.Endpoints {
		status.Endpoints[i].Depth = depths[status.Endpoints[i].Endpoint]
	}
	if err != nil {
		// What this node knows matters most when the store is what is wrong.
		status.LastError = &supervisor.Incident{Message: "the store does not answer, so this is only this node's view: " + err.Error(), At: time.Now().UTC()}
	}
	return status, nil
}

func (s *Server) testSource(ctx context.Context, in *testInput) (Tested, error) {
	fields, err := in.readTree()
	if err != nil && !errors.Is(err, errNoBody) {
		return Tested{}, err
	}
	if len(fields) > 0 {
		if err := requireRole(ctx, auth.Administrator, "testing a draft"); err != nil {
			return Tested{}, err
		}
	}
	return onNode[Tested](ctx, s, in.Node, probe{Source: in.Name, Unsaved: fields})
}

func (s *Server) discoverEndpoints(ctx context.Context, in *discoverInput) (Discovered, error) {
	return onNode[Discovered](ctx, s, in.Node, probe{Source: in.Name, Discover: true, Cursor: in.Cursor})
}

// probe is a Test, a Discover or a poll out of turn, in a form that can go to another node.
type probe struct {
	Source   string
	Unsaved  map[string]any
	Discover bool
	Cursor   string
	// Receiver is the subscription that is to poll.
	Receiver string
}

func (s *Server) runProbe(ctx context.Context, p probe) (any, error) {
	if p.Receiver != "" {
		return s.pollHere(p)
	}
	plan := s.Catalog.Newest(ctx)
	if len(p.Unsaved) > 0 {
		tree := p.Unsaved
		if tree[catalog.DataSources.Section] == nil {
			p.Unsaved["name"] = p.Source
			dropNulls(p.Unsaved)
			tree = map[string]any{catalog.DataSources.Section: []any{p.Unsaved}}
		}
		var err error
		if plan, err = s.Catalog.Preview(catalog.Edit{Tree: tree}); err != nil {
			return nil, err
		}
	}
	source := plan.Sources[p.Source]
	if source == nil {
		return nil, missing(catalog.DataSources, p.Source)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	if p.Discover {
		return s.discover(ctx, source, p.Cursor)
	}
	return s.test(ctx, source), nil
}

func (s *Server) test(ctx context.Context, source *catalog.Source) Tested {
	var endpoints []adapter.Endpoint
	for _, name := range slices.Sorted(maps.Keys(source.Gateways)) {
		endpoints = append(endpoints, source.Gateways[name].Reads())
	}
	checks := source.Connector.Test(ctx, endpoints)
	return Tested{!slices.ContainsFunc(checks, func(c adapter.Check) bool { return c.Status == adapter.Failed }), s.Node, checks}
}

func (s *Server) discover(ctx context.Context, source *catalog.Source, cursor string) (Discovered, error) {
	found, next, err := source.Connector.Discover(ctx, slices.Sorted(maps.Keys(source.Gateways)), cursor)
	if err != nil {
		return Discovered{}, huma.Error502BadGateway(err.Error())
	}
	page := Discovered{Node: s.Node, List: List[FoundEndpoint]{Items: make([]FoundEndpoint, len(found))}}
	for i, one := range found {
		if page.Items[i].Found = one; source.Gateways[one.Endpoint] != nil && source.Gateways[one.Endpoint].Receiver == nil {
			page.Items[i].Gateway = source.Gateways[one.Endpoint].Name
		}
	}
	if next != "" {
		page.Next = &next
	}
	return page, nil
}
