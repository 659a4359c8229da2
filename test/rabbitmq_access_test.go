package test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

func TestRabbitMQAccess(t *testing.T) {
	t.Parallel()
	server, broker := privateBroker(t, servers.RabbitMQOptions{TLS: true, Config: "max_message_size = 4096"})
	clientCertificate := fmt.Sprintf(`certFile: %q, keyFile: %q`, server.CertFile, server.KeyFile)
	relaysOne := func(t *testing.T, r relay) {
		running := r.prepare(t).start(t)
		running.broker.Publish(running.in, numbered(0, 1)...)
		running.requireEachOnce(t, 1)
	}

	t.Run("amqps with an own CA and a client certificate", func(t *testing.T) {
		ca, err := os.ReadFile(server.CAFile)
		require.NoError(t, err)
		relaysOne(t, relay{broker: rig.NewBroker(t, server.URL), url: server.TLSURL, settings: fmt.Sprintf(`tls: {ca: %q, %s}`, ca, clientCertificate)})
	})

	t.Run("the certificate logs in", func(t *testing.T) {
		control(t, server, "add_user", servers.ClientName, "unused")
		control(t, server, "set_permissions", servers.ClientName, "", ".*", ".*")
		url := strings.Replace(server.TLSURL, "guest:guest@", "", 1)
		relaysOne(t, relay{broker: rig.NewBroker(t, server.URL), url: url, settings: fmt.Sprintf(`tls: {caFile: %q, %s}`, server.CAFile, clientCertificate)})
	})

	t.Run("an unknown CA is refused", func(t *testing.T) {
		r := relay{broker: rig.NewBroker(t, server.URL), url: server.TLSURL, settings: fmt.Sprintf(`tls: {%s}`, clientCertificate)}.prepare(t).start(t)
		require.Contains(t, r.hub.AwaitState("shop", supervisor.Disconnected).LastError.Message, "unknown authority")
	})

	t.Run("the least rights, in a virtual host", func(t *testing.T) {
		control(t, server, "add_vhost", "shop/eu")
		control(t, server, "set_permissions", "-p", "shop/eu", "guest", ".*", ".*", ".*")
		control(t, server, "add_user", "least", "p@ss/w?rd")
		control(t, server, "set_permissions", "-p", "shop/eu", "least", "", `^amq\.default$`, "^in-")
		relaysOne(t, relay{broker: rig.NewBroker(t, server.URL+"shop%2Feu"), url: server.URL, settings: `vhost: shop/eu, username: least, password: "p@ss/w?rd"`})
	})

	t.Run("AMQP 1.0", func(t *testing.T) { testAMQP10Access(t, server) })

	t.Run("a message over the broker's limit fails alone", func(t *testing.T) {
		r := relay{broker: broker, subscription: `map: 'if .n == 100 then .padding = "x" * 5000 else . end'`}.prepare(t)
		broker.Publish(r.in, numbered(0, 200)...)
		r.start(t).hub.AwaitCount("status=succeeded", 199)
		rejected := r.hub.AwaitFirst("status=rejected&property=n:100")
		require.Equal(t, exchange.Unacceptable, rejected.Failure.Kind)
		require.Contains(t, rejected.Error, "larger than")
		require.Zero(t, r.hub.Count("status=failed"))
	})
}
