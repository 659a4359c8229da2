package servers_test

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/test/servers"
)

const (
	eventually = 5 * time.Second
	briefly    = 50 * time.Millisecond
)

func TestProxyPassesOnAClose(t *testing.T) {
	proxy, connect := startProxy(t)
	client, server := connect()
	require.Equal(t, 1, proxy.Connections())

	server.Close()

	require.ErrorIs(t, read(client, eventually), io.EOF)
	require.Zero(t, proxy.Connections())
}

func TestProxyCutClosesOnlyCurrentConnections(t *testing.T) {
	proxy, connect := startProxy(t)
	client, server := connect()

	proxy.Cut()

	require.ErrorIs(t, read(client, eventually), io.EOF)
	require.ErrorIs(t, read(server, eventually), io.EOF)
	connect()
	require.Equal(t, 1, proxy.Connections())
}

func TestProxySilenceDropsDataAndCloses(t *testing.T) {
	proxy, connect := startProxy(t)
	client, server := connect()

	proxy.Silence()

	write(t, server)
	require.ErrorIs(t, read(client, briefly), os.ErrDeadlineExceeded)
	require.Equal(t, 1, proxy.Connections())

	write(t, client)
	client.Close()
	require.Eventually(t, func() bool { return proxy.Connections() == 0 }, eventually, time.Millisecond)
	require.ErrorIs(t, read(server, briefly), os.ErrDeadlineExceeded)

	connect()
	proxy.Close()
	require.ErrorIs(t, read(server, eventually), io.EOF)
}

// startProxy also returns a function that connects through the proxy and checks both directions.
func startProxy(t *testing.T) (*servers.Proxy, func() (client, server net.Conn)) {
	target, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { target.Close() })
	proxy, err := servers.NewProxy(target.Addr().String())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)

	return proxy, func() (client, server net.Conn) {
		client, err := net.Dial("tcp", proxy.Addr())
		require.NoError(t, err)
		t.Cleanup(func() { client.Close() })
		server, err = target.Accept()
		require.NoError(t, err)
		t.Cleanup(func() { server.Close() })

		write(t, client)
		require.NoError(t, read(server, eventually))
		write(t, server)
		require.NoError(t, read(client, eventually))
		return client, server
	}
}

func write(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := conn.Write([]byte{1})
	require.NoError(t, err)
}

func read(conn net.Conn, within time.Duration) error {
	if err := conn.SetReadDeadline(time.Now().Add(within)); err != nil {
		return err
	}
	_, err := conn.Read(make([]byte, 1))
	return err
}
