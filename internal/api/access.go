package api

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// roleField names an operation's role in the OpenAPI document.
const roleField = "x-role"

// needs declares the least role that may make a call. Without it, a GET is for viewers and all else for administrators.
func needs(role auth.Role, operation huma.Operation) huma.Operation {
	operation.Metadata = map[string]any{roleField: role}
	return operation
}

func roleOf(operation *huma.Operation) auth.Role {
	if role, declared := operation.Metadata[roleField].(auth.Role); declared {
		return role
	} else if operation.Method == http.MethodGet {
		return auth.Viewer
	}
	return auth.Administrator
}

// enforceRoles must come before the group's calls are registered.
func enforceRoles(routes *huma.Group) {
	routes.UseSimpleModifier(func(operation *huma.Operation) {
		extensions := map[string]any{roleField: roleOf(operation)}
		maps.Copy(extensions, operation.Extensions)
		operation.Extensions, operation.Security = extensions, []map[string][]string{{"token": {}}, {"session": {}}}
	})
	routes.UseMiddleware(func(ctx huma.Context, next func(huma.Context)) {
		if err := requireRole(ctx.Context(), roleOf(ctx.Operation()), "this"); err != nil {
			_, w := humago.Unwrap(ctx)
			writeProblem(w, http.StatusForbidden, err.Error())
			return
		}
		next(ctx)
	})
}

func requireRole(ctx context.Context, role auth.Role, what string) error {
	if caller := auth.CallerOf(ctx); !caller.Role.Includes(role) {
		return huma.Error403Forbidden(what + " needs the " + string(role) + " role; yours is " + string(caller.Role))
	}
	return nil
}

// asCaller admits a request by its token or, if it has none, by its cookie.
func (s *Server) asCaller(next http.Handler, w http.ResponseWriter, r *http.Request) {
	switch caller, err := s.identify(r); {
	case errors.Is(err, exchange.ErrNotFound):
		refuse(w, "the token is missing or wrong, or has expired; send it as Authorization: Bearer TOKEN, or log in")
	case err != nil:
		writeProblem(w, http.StatusServiceUnavailable, "try again: the store does not answer")
	case caller.Session != nil:
		w.Header().Set("Cache-Control", "no-store")
		s.sameOrigin(next, w, r.WithContext(auth.As(r.Context(), caller)))
	default:
		next.ServeHTTP(w, r.WithContext(auth.As(r.Context(), caller)))
	}
}

func (s *Server) identify(r *http.Request) (*auth.Caller, error) {
	hash := auth.HashOfBearer(r.Header.Get("Authorization"))
	if hash == nil {
		return s.loggedIn(r)
	} else if s.Admin.Admits(hash) {
		return auth.AdminToken, nil
	}
	return s.tokens.Find(r.Context(), auth.LoginTrust, hash, s.Store.CallerWithToken)
}

func (s *Server) loggedIn(r *http.Request) (*auth.Caller, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return nil, exchange.ErrNotFound
	}
	return s.sessions.Find(r.Context(), auth.LoginTrust, auth.HashOf(cookie.Value), s.Store.CallerWithSession)
}

// sameOrigin refuses a change that another site's page asks a browser to make.
func (s *Server) sameOrigin(next http.Handler, w http.ResponseWriter, r *http.Request) {
	// A proxy may change the Host, with which an old browser's Origin is compared.
	if s.origins.Check(r) != nil && (s.Login.PublicURL == "" || r.Header.Get("Origin") != s.Login.PublicURL) {
		writeProblem(w, http.StatusForbidden, "this request comes from another site; if it does not, set --public-url to the address in the browser")
		return
	}
	next.ServeHTTP(w, r)
}
