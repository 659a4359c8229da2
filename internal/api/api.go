// Package api is Bitween's HTTP interface. Its OpenAPI document is made from
// the types here, which the command line's client shares.
package api

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"bitween/internal/auth"
	"bitween/internal/catalog"
	"bitween/internal/cluster"
	"bitween/internal/intake"
	"bitween/internal/pipeline"
	"bitween/internal/schema"
	"bitween/internal/store"
	"bitween/internal/supervisor"
	"bitween/internal/traffic"
)

// Prefix starts every path that needs a token.
const Prefix = "/api/v1"

// Server is the running hub, as the API sees it.
type Server struct {
	Node     string
	Admin    auth.Admin
	Store    *store.Store
	Catalog  *catalog.Catalog
	Intake   *intake.Intake
	Pipeline *pipeline.Pipeline
	Outlets  *supervisor.Outlets
	Member   *cluster.Member
	Traffic  *traffic.History

	// limiters has a rate limiter for each API gateway and partner.
	limiters    sync.Map
	partnerKeys auth.Recent[string]
}

// Handler serves the API.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	config := huma.DefaultConfig("Bitween", "1")
	// The docs page would load scripts from elsewhere, and the hooks add a $schema field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	// A misspelt filter must not quietly match everything.
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[catalog.Delay](), reflect.TypeFor[any]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[schema.Schema](), reflect.TypeFor[any]())
	root := humago.New(mux, config)
	routes := huma.NewGroup(root, Prefix)

	s.registerResources(routes)
	s.registerConfiguration(routes)
	s.registerTrials(routes)
	s.registerSettings(routes)
	s.registerOverview(routes)
	s.registerSources(routes)
	s.registerBus(routes)
	s.registerExchanges(routes)
	s.registerParked(routes)
	s.registerNodes(routes)
	s.registerActions(routes)
	s.registerJobs(routes)
	s.registerSubscriptions(routes)
	s.registerPartnerKeys(routes)
	s.registerPartnerCalls(huma.NewGroup(root, PartnerPrefix))

	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, http.StatusNotFound, "there is no "+r.Method+" at this path; /openapi.json lists the calls")
	})
	return s.guard(mux)
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if strings.HasPrefix(r.URL.Path, Prefix) && !s.Admin.Admits(r.Header.Get("Authorization")) {
			refuse(w, "the token is missing or wrong; send it as Authorization: Bearer TOKEN")
			return
		}
		for name, values := range r.URL.Query() {
			if len(values) > 1 && name != "property" {
				writeProblem(w, http.StatusUnprocessableEntity, name+": can be given only once")
				return
			}
		}
		if strings.HasPrefix(r.URL.Path, PartnerPrefix) {
			s.asPartner(next, w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if s.Store.Ping(ctx) != nil {
		writeProblem(w, http.StatusServiceUnavailable, "the store does not answer")
		return
	}
	fmt.Fprintln(w, "ok")
}

// reply is a response that is only a body.
type reply[T any] struct {
	Body T
}

// handle registers a call that answers with JSON, and turns its errors into problems.
func handle[In, Out any](routes huma.API, operation huma.Operation, handler func(context.Context, *In) (Out, error)) {
	handleRaw(routes, operation, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handler(ctx, in)
		return &reply[Out]{out}, err
	})
}

// handleRaw is for a call that sets its own status or headers.
func handleRaw[In, Out any](routes huma.API, operation huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	huma.Register(routes, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, asProblem(err)
		}
		return out, nil
	})
}

// call describes an operation by its route, such as "GET /exchanges".
func call(route, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}

func withStatus(operation huma.Operation, status int) huma.Operation {
	operation.DefaultStatus = status
	return operation
}
