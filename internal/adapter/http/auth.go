package http

import (
	"context"
	"errors"
	nethttp "net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

func (s *Settings) authorize(request *nethttp.Request) error {
	switch {
	case s.Basic != nil:
		request.SetBasicAuth(s.Basic.Username, s.Basic.Password)
	case s.BearerToken != "":
		request.Header.Set("Authorization", "Bearer "+s.BearerToken)
	case s.OAuth2 != nil:
		token, err := s.tokens.current(request.Context())
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

// tokenRest keeps a backlog with a wrong secret from getting the client locked out.
const tokenRest = 5 * time.Second

// tokens come from an OAuth2 token endpoint.
type tokens struct {
	client *nethttp.Client
	// config remembers whether the endpoint wants the secret in a header or in the body, which takes a failed login to learn.
	config clientcredentials.Config

	mu        sync.Mutex
	token     *oauth2.Token
	refusal   error
	refusedAt time.Time
}

func (s *Settings) newTokens() *tokens {
	o, security := s.OAuth2, s.TLS
	if spec.HostOf(o.TokenURL) != spec.HostOf(s.URL.Parts()[0].Text) {
		security.ServerName = "" // that is the receiver's
	}
	t := &tokens{client: security.HTTPClient(s.Timeout.Std())}
	t.config = clientcredentials.Config{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, EndpointParams: url.Values{}}
	for name, value := range o.Parameters {
		t.config.EndpointParams.Set(name, value)
	}
	return t
}

// current holds the lock while it fetches, so that a burst of requests asks once.
func (t *tokens) current(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.token.Valid() {
		if time.Since(t.refusedAt) < tokenRest {
			return "", t.refusal
		}
		token, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
		if err != nil {
			t.refusal, t.refusedAt = explainToken(err), time.Now()
			return "", t.refusal
		}
		t.token = token
	}
	return t.token.AccessToken, nil
}

// forget drops the token that a request was refused with, which may have been revoked.
func (t *tokens) forget(refused *nethttp.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token != nil && refused.Header.Get("Authorization") == "Bearer "+t.token.AccessToken {
		t.token = nil
	}
}

// explainToken leaves out the server's free text, which may repeat the secret.
func explainToken(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		failure := exchange.AsFailure(adapter.WithoutURL(err), exchange.Unreachable)
		return exchange.Fail(failure.Kind, "oauth2: %s", failure)
	}
	status := refusal.Response.StatusCode
	failure := exchange.Fail(exchange.Unauthorized, "oauth2: the token endpoint answered %d %.40s", status, refusal.ErrorCode)
	if exchange.KindOfHTTPStatus(status) == exchange.Refused { // it is down or busy, whatever the secret
		failure.Kind, failure.RetryAfter = exchange.Unreachable, retryAfter(refusal.Response)
	}
	return failure
}
