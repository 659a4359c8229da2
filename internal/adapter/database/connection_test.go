package database

import (
	"fmt"
	"net"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/spec"
)

// Nothing is dialled: the hook runs first, and here it stops even what the guard lets pass.
func TestDriversAskTheGuard(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	guard := dialer.Control
	defer func() { dialer.Control = guard }()
	require.ErrorIs(t, guard("tcp", "169.254.0.1:5432", nil), adapter.ErrForbiddenAddress)
	dialer.Control = func(network, address string, conn syscall.RawConn) error {
		if err := guard(network, address, conn); err != nil {
			return err
		}
		return fmt.Errorf("the guard passed %s", network)
	}

	host := listener.Addr().String()
	for _, c := range []struct {
		provider     adapter.Provider
		url, network string
	}{
		{MySQL, "mysql://user@" + host + "/db", "tcp"},
		{Postgres, "postgres://user@" + host + "/db", "tcp"},
		{Postgres, "postgres://user@" + host + "/db?host=" + url.QueryEscape(t.TempDir()), "unix"},
	} {
		source := c.provider.NewSettings()
		require.Empty(t, spec.Decode(map[string]any{"url": c.url}, source))
		_, err := source.Connect(t.Context(), adapter.ConnectOptions{})
		require.ErrorContains(t, err, "the guard passed "+c.network)
	}
}
