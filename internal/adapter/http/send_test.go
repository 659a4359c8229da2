package http

import (
	"encoding/pem"
	"fmt"
	nethttp "net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

func sender(t *testing.T, values map[string]any) func() error {
	settings := new(Settings)
	values["method"] = "GET"
	require.NoError(t, spec.Decode(values, settings).Err())
	return func() error { return settings.Send(t.Context(), nil, make([]adapter.Outgoing, 1))[0].Err }
}

func TestCertificatesAreReadForEachConnection(t *testing.T) {
	server := httptest.NewUnstartedServer(nethttp.HandlerFunc(func(w nethttp.ResponseWriter, r *nethttp.Request) {
		if r.ProtoMajor != 2 {
			w.WriteHeader(nethttp.StatusHTTPVersionNotSupported)
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	send := sender(t, map[string]any{"url": server.URL, "tls": map[string]any{"caFile": file}})
	require.NoError(t, send())

	require.NoError(t, os.WriteFile(file, nil, 0o600))
	server.CloseClientConnections()
	require.Eventually(t, func() bool {
		err := send()
		return err != nil && exchange.AsFailure(err, "").Kind == exchange.Unreachable
	}, 5*time.Second, 10*time.Millisecond)
	require.ErrorContains(t, send(), "caFile holds no PEM certificate")
}

func TestTokenEndpointThatWantsTheSecretInTheBodyAndThenIsBusy(t *testing.T) {
	var issued, failedLogins atomic.Int32
	server := httptest.NewServer(nethttp.HandlerFunc(func(w nethttp.ResponseWriter, r *nethttp.Request) {
		switch {
		case r.URL.Path != "/token":
		case r.FormValue("client_secret") == "":
			failedLogins.Add(1)
			w.WriteHeader(nethttp.StatusUnauthorized)
		case issued.Add(1) > 2:
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(nethttp.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"t","expires_in":1}`) // too short to be used twice
		}
	}))
	defer server.Close()
	send := sender(t, map[string]any{"url": server.URL, "oauth2": map[string]any{"tokenUrl": server.URL + "/token", "clientId": "id", "clientSecret": "s"}})
	require.NoError(t, send())
	require.NoError(t, send())
	failure := exchange.AsFailure(send(), "")
	require.Equal(t, []any{exchange.Unreachable, 7 * time.Second, int32(1)}, []any{failure.Kind, failure.RetryAfter, failedLogins.Load()})
}

func TestServerNameIsNotAskedOfAnotherHostsTokenEndpoint(t *testing.T) {
	issuer := httptest.NewTLSServer(nethttp.HandlerFunc(func(w nethttp.ResponseWriter, _ *nethttp.Request) { fmt.Fprint(w, "access_token=t") }))
	defer issuer.Close()
	settings := new(Settings)
	require.NoError(t, spec.Decode(map[string]any{
		"url": "https://localhost/", "oauth2": map[string]any{"tokenUrl": issuer.URL, "clientId": "id", "clientSecret": "s"},
		"tls": map[string]any{"serverName": "receiver.test", "ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))},
	}, settings).Err())
	token, err := settings.newTokens().current(t.Context())
	require.NoError(t, err)
	require.Equal(t, "t", token)
}
