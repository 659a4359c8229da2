package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

type idClaims = map[string]any

// fakeProvider signs whatever claims a test gives it, which no real provider would.
type fakeProvider struct {
	*httptest.Server
	signer jose.Signer
	// tokens has an ID token for each PKCE challenge.
	tokens sync.Map
}

func newFakeProvider(t *testing.T) *fakeProvider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	p := &fakeProvider{}
	p.signer, err = jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	require.NoError(t, err)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any = map[string]any{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{"ES256"},
		}
		switch r.URL.Path {
		case "/keys":
			answer = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public()}}}
		case "/token":
			token, found := p.tokens.LoadAndDelete(oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")))
			if _, secret, _ := r.BasicAuth(); !found || secret != "client-secret" {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			answer = map[string]any{"access_token": "unused", "token_type": "Bearer", "id_token": token}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(p.Close)
	return p
}

// authorize starts a login, and returns the route by which the provider would send the browser back.
func (p *fakeProvider) authorize(v visitor, returnTo string, claims idClaims) string {
	location, err := url.Parse(v.expect(303, "GET /auth/oidc/start?return="+url.QueryEscape(returnTo), "").Header.Get("Location"))
	require.NoError(v.t, err)
	asked := location.Query()
	require.Equal(v.t, "http://bitween.example/auth/oidc/callback", asked.Get("redirect_uri"))
	all := idClaims{"iss": p.URL, "aud": asked.Get("client_id"), "nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Minute).Unix(), "email_verified": true}
	maps.Copy(all, claims)
	token, err := jwt.Signed(p.signer).Claims(all).Serialize()
	require.NoError(v.t, err)
	p.tokens.Store(asked.Get("code_challenge"), token)
	return "GET /auth/oidc/callback?code=any&state=" + asked.Get("state")
}

func TestOIDCAdmitsOnlyTheListedAndTheMapped(t *testing.T) {
	t.Parallel()
	provider := newFakeProvider(t)
	hub := newHub(t, "")
	hub.Env = append(hub.Env, "BITWEEN_OIDC_ISSUER="+provider.URL, "BITWEEN_OIDC_CLIENT_ID=bitween", "BITWEEN_OIDC_CLIENT_SECRET=client-secret",
		"BITWEEN_OIDC_ROLES=staff=viewer;ops=operator", "BITWEEN_PUBLIC_URL=http://bitween.example")
	startOnStore(t, hub)
	hub.CLI("account", "set", "listed@example.com", "--role", "administrator")
	require.Equal(t, 200, hub.Call("PUT /accounts/local@example.com", `{"role":"administrator","password":"`+goodPassword+`"}`).Status)

	for _, c := range []struct {
		why    string
		claims idClaims
		want   string
	}{
		{"a stranger", idClaims{"sub": "1", "email": "stranger@example.com", "groups": []string{"others"}}, ""},
		{"an unverified address", idClaims{"sub": "1", "email": "listed@example.com", "email_verified": false}, ""},
		{"another login's token", idClaims{"sub": "2", "email": "listed@example.com", "nonce": "other"}, ""},
		{"another client's token", idClaims{"sub": "2", "email": "listed@example.com", "aud": "other"}, ""},
		{"an expired token", idClaims{"sub": "2", "email": "listed@example.com", "exp": 1}, ""},
		{"a listed address", idClaims{"sub": "2", "email": "Listed@example.com", "groups": "staff"}, "listed@example.com administrator"},
		{"the address's next owner", idClaims{"sub": "3", "email": "listed@example.com", "groups": "staff"}, ""},
		{"an account with a password", idClaims{"sub": "4", "email": "local@example.com", "groups": "staff"}, ""},
		{"the highest role", idClaims{"sub": "5", "email": "mapped@example.com", "groups": []string{"ops", "staff"}}, "mapped@example.com operator"},
		{"a group less", idClaims{"sub": "5", "groups": []string{"staff"}}, "mapped@example.com viewer"},
		{"no group left", idClaims{"sub": "5", "email": "mapped@example.com"}, ""},
		{"a name of one's own choice", idClaims{"sub": "6", "preferred_username": "root", "groups": "staff"}, `root~\w{8} viewer`},
	} {
		v := visit(t, hub)
		location := v.expect(303, provider.authorize(v, "/exchanges?q=7", c.claims), "").Header.Get("Location")
		require.Regexp(t, "^"+c.want+"$", v.who(), c.why)
		if c.want == "" {
			require.Contains(t, location, "/login?error=", c.why)
		} else {
			require.Equal(t, "/exchanges?q=7", location, c.why)
		}
	}
	lines, _ := auditTrail(hub)
	require.Contains(t, lines, "oidc:claims delete accounts/mapped@example.com")

	v, other := visit(t, hub), visit(t, hub)
	for _, elsewhere := range []string{"https://elsewhere.example", "//elsewhere.example", `/\elsewhere.example`, "/\t/elsewhere.example"} {
		require.Equal(t, "/", v.expect(303, provider.authorize(v, elsewhere, idClaims{"sub": "2"}), "").Header.Get("Location"))
	}
	provider.authorize(other, "/", idClaims{"sub": "2"})
	other.expect(303, provider.authorize(v, "/", idClaims{"sub": "2"}), "")
	require.Empty(t, other.who(), "another browser's state")
	other.expect(401, "POST /auth/login", credentials("listed@example.com", ""))
}
