// Package http delivers to an HTTP endpoint.
package http

import (
	"encoding/base64"
	"errors"
	nethttp "net/http"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"bitween/internal/adapter"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// Delivery sends one request for each message.
var Delivery = adapter.Delivery{
	NewSettings: func() adapter.Destination { return new(Settings) },
	Batch:       1, Parallel: 32,
}

// Settings are a delivery's.
type Settings struct {
	URL             expr.Template            `json:"url" label:"true" required:"true" secret:"url" doc:"Where to send. Values interpolated in the path and query are percent-encoded."`
	Method          string                   `json:"method" default:"POST" enum:"POST,PUT,PATCH,DELETE,GET" doc:"GET sends no body."`
	Headers         map[string]expr.Template `json:"headers" secret:"true" doc:"Headers to send. No others are passed on."`
	Timeout         spec.Duration            `json:"timeout" default:"30s" min:"10ms" max:"10m" doc:"How long one request may take in all."`
	MaxResponseSize spec.Size                `json:"maxResponseSize" default:"1MiB" max:"64MiB" doc:"How much of the response is kept."`
	Basic           *Basic                   `json:"basic" doc:"Basic authentication."`
	BearerToken     string                   `json:"bearerToken" secret:"true" doc:"A fixed bearer token."`
	OAuth2          *OAuth2                  `json:"oauth2" doc:"A bearer token from the OAuth2 client credentials grant."`
	SigningSecret   string                   `json:"signingSecret" secret:"true" doc:"Signs each request as Standard Webhooks defines: whsec_ and a key in base64."`
	TLS             adapter.TLS              `json:"tls" doc:"For https."`

	prepared sync.Once
	client   *nethttp.Client
	tokens   *tokens
}

// Basic is a user and password.
type Basic struct {
	Username string `json:"username" required:"true" doc:"The user."`
	Password string `json:"password" secret:"true" doc:"The password."`
}

// OAuth2 is a client of an authorization server.
type OAuth2 struct {
	TokenURL     string            `json:"tokenUrl" required:"true" secret:"url" doc:"The token endpoint."`
	ClientID     string            `json:"clientId" required:"true" doc:"The client's id."`
	ClientSecret string            `json:"clientSecret" required:"true" secret:"true" doc:"The client's secret."`
	Scopes       []string          `json:"scopes" doc:"The scopes to ask for."`
	Parameters   map[string]string `json:"parameters" secret:"true" doc:"Further parameters of the token request, such as audience."`
}

// Check implements spec.Checker. It never quotes a URL, which may hold secrets.
func (s *Settings) Check() (problems spec.Problems) {
	if err := checkURLTemplate(s.URL); err != nil {
		problems.Add("url", "%s", err)
	}
	if s.OAuth2 != nil {
		if err := adapter.CheckWebURL(s.OAuth2.TokenURL); err != nil {
			problems.Add("oauth2.tokenUrl", "%s", err)
		}
	}
	if s.BearerToken != "" && s.Basic != nil || s.OAuth2 != nil && (s.BearerToken != "" || s.Basic != nil) {
		problems.Add("", "give only one of basic, bearerToken and oauth2")
	}
	if s.Basic != nil && strings.Contains(s.Basic.Username, ":") {
		problems.Add("basic.username", "cannot hold a colon, which the receiver takes for the start of the password")
	}
	if !httpguts.ValidHeaderFieldValue(s.BearerToken) {
		problems.Add("bearerToken", "holds a line break or another control character")
	}
	for name := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			problems.Add("headers."+name, "is not a valid name for a header")
		}
	}
	if _, err := s.signingKey(); err != nil {
		problems.Add("signingSecret", "must be a key in base64, with or without whsec_ before it; make one with: openssl rand -base64 32")
	}
	return problems
}

func (s *Settings) signingKey() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.TrimPrefix(s.SigningSecret, "whsec_"))
}

func checkURLTemplate(template expr.Template) error {
	var sample strings.Builder
	for _, part := range template.Parts() {
		if part.Expr == nil {
			sample.WriteString(part.Text)
			continue
		}
		if _, afterScheme, _ := strings.Cut(sample.String(), "://"); !strings.ContainsAny(afterScheme, "/?") {
			return errors.New("can interpolate only in its path and query, so that no document chooses the host")
		}
		sample.WriteString("x")
	}
	return adapter.CheckWebURL(sample.String())
}
