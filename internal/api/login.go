package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const (
	// loginPrefix starts the paths that need no login.
	loginPrefix   = "/auth"
	sessionCookie = "bitween_session"
)

// LoginOptions are how browsers reach the hub.
type LoginOptions struct {
	// PublicURL is a scheme and a host, or empty.
	PublicURL string
	// BehindProxy trusts the last address in X-Forwarded-For.
	BehindProxy bool
	// OIDC is nil without a provider.
	OIDC *auth.OIDC
}

// Session is who is logged in, and how one can.
type Session struct {
	Account    *SessionAccount `json:"account,omitempty"`
	NeedsSetup bool            `json:"needsSetup" doc:"There is no account yet."`
	OIDC       bool            `json:"oidc" doc:"A browser can log in by going to /auth/oidc/start?return=PATH."`
}

// SessionAccount is who is logged in.
type SessionAccount struct {
	Name string    `json:"name"`
	Role auth.Role `json:"role" enum:"administrator,operator,viewer"`
}

type loginInput struct {
	Upload
	Body struct {
		Name     string `json:"name"`
		Password string `json:"password"`
	}
}

type setupInput struct {
	Upload
	Body struct {
		Token    string `json:"token" doc:"What follows the # in the link."`
		Name     string `json:"name"`
		Password string `json:"password" minLength:"10" maxLength:"1000"`
	}
}

var (
	errWrongLogin = huma.Error401Unauthorized("the name or the password is wrong")
	errDeadLink   = huma.Error401Unauthorized("this link is used up or has expired; get another with: bitween account recover NAME")
)

func (s *Server) registerLogin(routes *huma.Group) {
	routes.UseSimpleModifier(func(operation *huma.Operation) { operation.Security = []map[string][]string{{}} })
	handle(routes, call("GET /session", "get-session", "Who is logged in"), discreet(s.session))
	handle(routes, call("POST /setup", "set-up", "Make or reset an administrator by a one-time link, and log in"), discreet(s.setUp))
	handle(routes, call("POST /login", "log-in", "Log in with a password"), discreet(s.logIn))
	handleRaw(routes, call("POST /logout", "log-out", "End the session"), discreet(s.logOut))
}

func (s *Server) showSession(name string, role auth.Role) Session {
	session := Session{OIDC: s.Login.OIDC != nil}
	if name != "" {
		session.Account = &SessionAccount{name, role}
	}
	return session
}

func (s *Server) session(ctx context.Context, in *struct{ Upload }) (Session, error) {
	caller, err := s.loggedIn(in.request)
	if err == nil {
		return s.showSession(caller.Name, caller.Role), nil
	} else if !errors.Is(err, exchange.ErrNotFound) {
		return Session{}, err
	}
	session := s.showSession("", "")
	hasAccounts, err := s.Store.HasAccounts(ctx)
	session.NeedsSetup = !hasAccounts
	return session, err
}

func (s *Server) setUp(ctx context.Context, in *setupInput) (Session, error) {
	link := auth.HashOf(in.Body.Token)
	// Before the password is hashed, which only the holder of a link may make the hub do.
	linkedTo, err := s.Store.LinkAccount(ctx, link)
	if err != nil {
		return Session{}, ifMissing(err, errDeadLink)
	}
	account, err := newAccount(ctx, in.Body.Name, auth.Administrator, in.Body.Password)
	if err != nil {
		return Session{}, err
	}
	if linkedTo != "" && linkedTo != account.Name {
		return Session{}, invalid("name", "this link is for "+linkedTo)
	}
	cookie, session := auth.NewSession()
	if err := s.Store.UseLink(ctx, link, account, session); err != nil {
		return Session{}, ifMissing(err, errDeadLink)
	}
	s.setCookie(in.writer, in.request, sessionCookie, cookie, auth.SessionLife)
	return s.showSession(account.Name, account.Role), nil
}

func (s *Server) logIn(ctx context.Context, in *loginInput) (Session, error) {
	name, _ := auth.AccountName(in.Body.Name) // no account has the empty name
	account, err := s.checkPassword(ctx, in.Upload, name, in.Body.Password)
	cookie, session := auth.NewSession()
	if err == nil {
		err = s.Store.LogIn(ctx, account, session)
	}
	if err != nil {
		return Session{}, ifMissing(err, errWrongLogin)
	}
	s.setCookie(in.writer, in.request, sessionCookie, cookie, auth.SessionLife)
	return s.showSession(account.Name, account.Role), nil
}

func (s *Server) logOut(ctx context.Context, in *struct{ Upload }) (*struct{}, error) {
	caller, err := s.loggedIn(in.request)
	if err == nil {
		err = s.Store.LogOut(ctx, caller.Session)
	}
	s.setCookie(in.writer, in.request, sessionCookie, "", -time.Second)
	return nil, ifMissing(err, nil)
}

// checkPassword fails with exchange.ErrNotFound for a wrong name and a wrong password alike.
func (s *Server) checkPassword(ctx context.Context, from Upload, name, password string) (auth.Account, error) {
	address := s.addressOf(from.request)
	if wait := s.throttle.Try(name, address); wait > 0 {
		seconds := fmt.Sprint(math.Ceil(wait.Seconds()))
		from.writer.Header().Set("Retry-After", seconds)
		return auth.Account{}, huma.Error429TooManyRequests("too many wrong passwords; try again in " + seconds + " seconds")
	}
	account, err := s.Store.Account(ctx, name)
	if ifMissing(err, nil) != nil {
		return account, err
	}
	if right, err := account.HasPassword(ctx, password); err != nil {
		return account, err
	} else if !right {
		// The stored name, since people type passwords into the wrong field.
		slog.Warn("a wrong password", "account", account.Name, "address", address)
		return account, exchange.ErrNotFound
	}
	s.throttle.Succeeded(name, address)
	return account, nil
}

func (s *Server) addressOf(r *http.Request) netip.Addr {
	if forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ","); s.Login.BehindProxy {
		if address, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])); err == nil {
			return address
		}
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr()
}

// setCookie removes the cookie if life is negative.
func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	https := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(s.Login.PublicURL, "https:")
	// Lax, since under Strict the way back from an identity provider would arrive without it.
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: https, SameSite: http.SameSiteLaxMode})
}

func ifMissing(err, instead error) error {
	if errors.Is(err, exchange.ErrNotFound) {
		return instead
	}
	return err
}
