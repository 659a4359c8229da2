package http

import (
	"context"
	"errors"
	nethttp "net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"bitween/internal/exchange"
)

func (s *Settings) authorize(request *nethttp.Request, client *nethttp.Client) error {
	switch {
	case s.Basic != nil:
		request.SetBasicAuth(s.Basic.Username, s.Basic.Password)
	case s.BearerToken != "":
		request.Header.Set("Authorization", "Bearer "+s.BearerToken)
	case s.OAuth2 != nil:
		token, err := s.currentToken(request.Context(), client)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

// tokenRest keeps a backlog with a wrong secret from getting the client locked out.
const tokenRest = 5 * time.Second

// currentToken holds the lock while it fetches, so that a burst of requests asks once.
func (s *Settings) currentToken(ctx context.Context, client *nethttp.Client) (string, error) {
	s.tokenMu.Lock()
	defer s.tokenMu.Unlock()
	if !s.token.Valid() {
		if time.Since(s.tokenRefusedAt) < tokenRest {
			return "", s.tokenRefusal
		}
		o := s.OAuth2
		config := clientcredentials.Config{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, EndpointParams: url.Values{}}
		for name, value := range o.Parameters {
			config.EndpointParams.Set(name, value)
		}
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
		if err != nil {
			s.tokenRefusal, s.tokenRefusedAt = explainToken(err), time.Now()
			return "", s.tokenRefusal
		}
		s.token = token
	}
	return s.token.AccessToken, nil
}

// forgetToken drops the token that a request was refused with, which may have been revoked.
func (s *Settings) forgetToken(refused *nethttp.Request) {
	s.tokenMu.Lock()
	defer s.tokenMu.Unlock()
	if s.token != nil && refused.Header.Get("Authorization") == "Bearer "+s.token.AccessToken {
		s.token = nil
	}
}

// explainToken leaves out the server's free text, which may repeat the secret.
func explainToken(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return exchange.Fail(exchange.Unauthorized, "oauth2: the token endpoint answered %d %.40s", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	failure := explainTransport(err)
	if failure.Message = "oauth2: " + failure.Message; failure.Kind != exchange.Misconfigured {
		failure.Kind = exchange.Unreachable
	}
	return failure
}
