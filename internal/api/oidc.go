package api

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const (
	// OIDCCallback is the path that the provider sends a browser back to.
	OIDCCallback = loginPrefix + "/oidc/callback"

	attemptCookie = "bitween_oidc"
	attemptLife   = 10 * time.Minute
)

// registerOIDC adds pages that a browser goes to, which are not calls of the API.
func (s *Server) registerOIDC(mux *http.ServeMux) {
	if s.Login.OIDC != nil {
		mux.HandleFunc("GET "+loginPrefix+"/oidc/start", s.startOIDC)
		mux.HandleFunc("GET "+OIDCCallback, s.finishOIDC)
	}
}

// startOIDC leaves the attempt with the browser, so that any node can finish it.
func (s *Server) startOIDC(w http.ResponseWriter, r *http.Request) {
	address, attempt, err := s.Login.OIDC.Start(r.Context())
	if err != nil {
		slog.Error("cannot reach the identity provider", "error", err)
		backToLogin(w, "The identity provider does not answer. The hub's log says more.")
		return
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "return": {localPath(r.URL.Query().Get("return"))}}
	s.setCookie(w, r, attemptCookie, kept.Encode(), attemptLife)
	redirect(w, address)
}

func (s *Server) finishOIDC(w http.ResponseWriter, r *http.Request) {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value)
	}
	attempt, answer := auth.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}, r.URL.Query()
	if attempt.State == "" || attempt.State != answer.Get("state") {
		backToLogin(w, "This login has expired, or did not start at "+s.Login.PublicURL+". Try again.")
		return
	}
	s.setCookie(w, r, attemptCookie, "", -time.Second)
	if answer.Has("error") {
		slog.Warn("the identity provider refused a login", "error", answer.Get("error"), "description", answer.Get("error_description"))
		backToLogin(w, "The identity provider refused the login.")
		return
	}
	cookie, session := auth.NewSession()
	who, err := s.Login.OIDC.Finish(r.Context(), attempt, answer.Get("code"))
	if err == nil {
		err = s.Store.LogInByOIDC(r.Context(), who, session)
	}
	switch {
	case errors.Is(err, exchange.ErrNotFound):
		slog.Warn("no account admits a login by OpenID Connect", "name", who.Name, "verifiedEmail", who.Email, "claimedRole", who.Role)
		backToLogin(w, "You have no access yet. Ask an administrator to add your verified email address.")
	case err != nil:
		slog.Error("a login by OpenID Connect failed", "error", err)
		backToLogin(w, "The login failed. The hub's log says why.")
	default:
		s.setCookie(w, r, sessionCookie, cookie, auth.SessionLife)
		redirect(w, localPath(kept.Get("return")))
	}
}

// onThisSite leaves out what a browser reads as another host: a second slash, a backslash, or a control character between slashes.
var onThisSite = regexp.MustCompile(`^/[^/\\\x00-\x20\x7f][^\\\x00-\x1f\x7f]{0,1000}$`)

func localPath(path string) string {
	if onThisSite.MatchString(path) {
		return path
	}
	return "/"
}

func backToLogin(w http.ResponseWriter, problem string) {
	redirect(w, "/login?error="+url.QueryEscape(problem))
}

func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}
