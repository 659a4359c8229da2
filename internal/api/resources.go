package api

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/catalog"
)

func (s *Server) registerResources(routes huma.API) {
	registerKind[*catalog.InformationType](s, routes, catalog.InformationTypes)
	registerKind[*catalog.DataSource](s, routes, catalog.DataSources)
	registerKind[*catalog.BusGateway](s, routes, catalog.BusGateways)
	registerKind[*catalog.Subscription](s, routes, catalog.Subscriptions)
	registerKind[*catalog.APIGateway](s, routes, catalog.APIGateways)
	registerKind[*catalog.Partner](s, routes, catalog.Partners)
	registerKind[*catalog.RetryPolicy](s, routes, catalog.RetryPolicies)
}

// Conditional is the input of a call that changes one resource.
type Conditional struct {
	ByName
	IfMatch     string `header:"If-Match" doc:"The ETag that the resource must still have."`
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuses a resource that exists."`
}

func (c Conditional) edit(ref catalog.Ref) catalog.Edit {
	switch {
	case c.IfNoneMatch != "":
		return catalog.Edit{IfVersion: map[catalog.Ref]string{ref: ""}}
	case c.IfMatch != "":
		return catalog.Edit{IfVersion: map[catalog.Ref]string{ref: strings.Trim(strings.TrimPrefix(c.IfMatch, "W/"), `"`)}}
	}
	return catalog.Edit{}
}

type resourceReply[R any] struct {
	Status int
	ETag   string `header:"ETag"`
	Body   R
}

// kindRoutes are the calls of one kind of resource.
type kindRoutes[R catalog.Resource] struct {
	catalog *catalog.Catalog
	kind    *catalog.Kind
}

func registerKind[R catalog.Resource](s *Server, routes huma.API, kind *catalog.Kind) {
	k := kindRoutes[R]{s.Catalog, kind}
	collection, one, id := " /"+kind.Path, " /"+kind.Path+"/{name}", strings.ToLower(strings.ReplaceAll(kind.Noun, " ", "-"))
	schema := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[R](), true, "")
	handle(routes, call("GET"+collection, "list-"+kind.Path, "List by name"), k.list)
	handleRaw(routes, call("GET"+one, "get-"+id, "Read one, with its secrets hidden"), k.get)
	handleRaw(routes, taking(call("PUT"+one, "put-"+id, "Create or replace one; a hidden secret keeps its value"), "application/json", schema), k.put)
	handleRaw(routes, call("DELETE"+one, "delete-"+id, "Delete one that nothing needs"), k.delete)
	if kind.Pauses {
		for verb, paused := range map[string]bool{"pause": true, "resume": false} {
			handleRaw(routes, needs(auth.Operator, call("POST"+one+"/"+verb, verb+"-"+id, "Set paused, and nothing else")), func(ctx context.Context, in *ByName) (*resourceReply[R], error) {
				if _, err := k.catalog.Apply(ctx, catalog.Edit{Pause: map[catalog.Ref]bool{{Kind: kind, Name: in.Name}: paused}}); err != nil {
					return nil, err
				}
				return k.get(ctx, in)
			})
		}
	}
}

func (k kindRoutes[R]) list(_ context.Context, in *Paging) (List[R], error) { //nolint:unparam // a handler's signature
	config := k.catalog.Plan().Config
	var refs []catalog.Ref
	for _, ref := range config.Refs() {
		if ref.Kind == k.kind && ref.Name > in.Cursor {
			refs = append(refs, ref)
		}
	}
	show := func(ref *catalog.Ref) R { return k.catalog.Redact(config[*ref]).(R) }
	return listOf(refs, in.Limit, show, func(ref *catalog.Ref) string { return ref.Name }), nil
}

func (k kindRoutes[R]) get(_ context.Context, in *ByName) (*resourceReply[R], error) {
	ref := catalog.Ref{Kind: k.kind, Name: in.Name}
	resource := k.catalog.Plan().Config[ref]
	if resource == nil {
		return nil, fmt.Errorf("%s %w", ref, catalog.ErrNotFound)
	}
	return &resourceReply[R]{Status: http.StatusOK, ETag: `"` + k.catalog.Version(resource) + `"`, Body: k.catalog.Redact(resource).(R)}, nil
}

func (k kindRoutes[R]) put(ctx context.Context, in *struct {
	Conditional
	Upload
},
) (*resourceReply[R], error) {
	fields, err := in.readTree()
	if err != nil {
		return nil, err
	}
	if name, given := fields["name"]; given && name != in.Name {
		return nil, huma.Error422UnprocessableEntity("name: differs from the name in the path; leave it out, or make them the same")
	}
	fields["name"] = in.Name
	dropNulls(fields)
	edit := in.edit(catalog.Ref{Kind: k.kind, Name: in.Name})
	edit.Tree = map[string]any{k.kind.Section: []any{fields}}
	changes, err := k.catalog.Apply(ctx, edit)
	if err != nil {
		return nil, err
	}
	stored, err := k.get(ctx, &in.ByName)
	if err == nil && len(changes) > 0 && changes[0].Action == catalog.Create {
		stored.Status = http.StatusCreated
	}
	return stored, err
}

func (k kindRoutes[R]) delete(ctx context.Context, in *Conditional) (*struct{}, error) {
	ref := catalog.Ref{Kind: k.kind, Name: in.Name}
	edit := in.edit(ref)
	edit.Delete = []catalog.Ref{ref}
	_, err := k.catalog.Apply(ctx, edit)
	return nil, err
}

// dropNulls reads null as left out, which is how many languages write that in JSON.
func dropNulls(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	case map[string]any:
		for name, field := range v {
			if field == nil {
				delete(v, name)
			} else if name != "schema" { // in which null is a value
				dropNulls(field)
			}
		}
	}
}
