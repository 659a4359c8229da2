package test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/test/rig"
	"bitween/test/servers"
)

func TestHTTPSTakesUpARenewedCertificate(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "")
	output, err := hub.Run("serve", "--tls-cert", "server.pem", "--tls-key", "server.key")
	require.Error(t, err)
	require.Contains(t, output, "server.pem: no such file")

	require.NoError(t, servers.WriteCertificates(hub.Dir))
	hub.Args = []string{"--tls-cert", "server.pem", "--tls-key", "server.key"}
	require.Contains(t, hub.Start().Log(), "  https://127.0.0.1:")
	hub.CLI("node", "list", "--ca-file", "ca.pem")
	for _, command := range []string{"ready", "status"} {
		output, _ = hub.Run(command, "--url", strings.Replace(hub.URL, "https:", "http:", 1))
		require.Contains(t, output, "start BITWEEN_URL with https://")
	}
	output, _ = hub.Run("node", "list")
	require.Contains(t, output, "BITWEEN_CA_FILE")

	require.NoError(t, servers.WriteCertificates(hub.Dir))
	rig.Await(t, "the new certificate", nil, func() error { _, err := hub.Run("node", "list", "--ca-file", "ca.pem"); return err })
	_, err = tls.Dial("tcp", strings.TrimPrefix(hub.URL, "https://"), &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	require.ErrorContains(t, err, "protocol version")
}

func TestBehindAProxyThatEndsTLS(t *testing.T) {
	t.Parallel()
	var inner *url.URL
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(inner); r.SetXForwarded() }})
	public := "https://" + proxy.Listener.Addr().String()
	hub := startHub(t, "", "--behind-proxy", "--public-url", public)
	inner, _ = url.Parse(hub.URL)
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	hub.URL = public
	browser := visit(t, hub)
	browser.client.Transport = proxy.Client().Transport
	link := regexp.MustCompile(regexp.QuoteMeta(public) + `/\S*#(?:\w+=)?(\S+)`).FindStringSubmatch(hub.Log())
	require.NotNil(t, link, "the first link has the public address")
	reply := browser.expect(http.StatusOK, "POST /auth/setup", `{"token":"`+link[1]+`","name":"admin","password":"`+goodPassword+`"}`, "Content-Type", "application/json", "Origin", public)
	require.Contains(t, reply.Header.Get("Set-Cookie"), "Secure")
	browser.expect(http.StatusCreated, "PUT /api/v1/information-types/order", `{}`, "Content-Type", "application/json", "Origin", public)
	browser.expect(http.StatusForbidden, "DELETE /api/v1/information-types/order", "", "Origin", "https://other.example")
}
