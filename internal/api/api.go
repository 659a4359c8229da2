// Package api is Bitween's HTTP interface. Its OpenAPI document is made from
// the types here, which the command line's client shares.
package api

import (
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"bitween/console"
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

// Prefix starts every path that needs a token or a login.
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
	Login    LoginOptions
	Traffic  *traffic.History
	// PrivateMetrics asks for a token at /metrics.
	PrivateMetrics bool

	readiness readiness
	// limiters has a rate limiter for each API gateway and partner.
	limiters    sync.Map
	partnerKeys auth.Recent[string]

	tokens, sessions auth.Recent[*auth.Caller]
	throttle         *auth.Throttle
	origins          http.CrossOriginProtection
}

// Handler serves the API.
func (s *Server) Handler() http.Handler {
	s.throttle = auth.NewThrottle()
	mux := http.NewServeMux()
	config := huma.DefaultConfig("Bitween", "1")
	// The docs page would load scripts from elsewhere, and the hooks add a $schema field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	// A misspelt filter must not quietly match everything.
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}, "session": {Type: "apiKey", In: "cookie", Name: sessionCookie}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[catalog.Delay](), reflect.TypeFor[any]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[schema.Schema](), reflect.TypeFor[any]())
	root := humago.New(mux, config)
	routes := huma.NewGroup(root, Prefix)
	enforceRoles(routes)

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
	s.registerAccounts(routes)
	s.registerTokens(routes)
	s.registerAudit(routes)
	s.registerLogin(huma.NewGroup(root, loginPrefix))
	s.registerPartnerCalls(huma.NewGroup(root, PartnerPrefix))

	s.registerOIDC(mux)
	s.registerHealth(mux)
	s.registerMetrics(mux)
	mux.Handle("/", pageOrProblem(console.Handler()))
	return s.guard(mux)
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		for name, values := range r.URL.Query() {
			if len(values) > 1 && name != "property" {
				writeProblem(w, http.StatusUnprocessableEntity, name+": can be given only once")
				return
			}
		}
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, Prefix):
			s.asCaller(next, w, r)
		case strings.HasPrefix(path, PartnerPrefix):
			s.asPartner(next, w, r)
		case strings.HasPrefix(path, loginPrefix):
			w.Header().Set("Cache-Control", "no-store")
			s.sameOrigin(next, w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// pageOrProblem answers what no call has. A program that misspells a call must not get a page.
func pageOrProblem(pages http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if section == "api" || section == "partner" || section == "auth" || r.Method != http.MethodGet && r.Method != http.MethodHead {
			writeProblem(w, http.StatusNotFound, "there is no "+r.Method+" at this path; /openapi.json lists the calls")
			return
		}
		pages.ServeHTTP(w, r)
	}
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
