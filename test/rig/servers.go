package rig

import (
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"

	"bitween/test/servers"
)

// Proxied returns a URL that leads to the same server through a proxy.
func Proxied(t T, address string) (string, *servers.Proxy) {
	parsed, err := url.Parse(address)
	Check(t, err)
	proxy, err := servers.NewProxy(parsed.Host)
	Check(t, err)
	t.Cleanup(proxy.Close)
	return strings.Replace(address, parsed.Host, proxy.Addr(), 1), proxy
}

// RequireServer lets someone who cannot install a server run the other tests. CI never skips.
func RequireServer(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, servers.ErrCannotInstall) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	Check(t, err)
}
