package mqtt

import (
	"net"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/adapter/adaptertest"
	"bitween/internal/spec"
	"bitween/test/rig"
	"bitween/test/servers"
)

func TestConformance(t *testing.T) {
	server := rig.StartMosquitto(t, "max_packet_size 200000")
	broker := adaptertest.Broker{
		Provider: Provider, Delivery: Delivery, Address: server.Address, Secret: servers.MQTTPassword,
		Settings: func(address string) map[string]any {
			return map[string]any{"url": strings.Replace(server.URL, server.Address, address, 1)}
		},
		// Mosquitto's ACL file never refuses a subscription, but it takes no filter this deep.
		Missing: strings.Repeat("missing/", 2*maxLevels), SendToMissing: map[string]any{"topic": "missing"},
		Untakeable:   make([]byte, 200000),
		Capabilities: adaptertest.Capabilities{KeepsOrder: true, CarriesID: true, MarksRedeliveries: true, TextHeaders: true},
	}
	broker.NewEndpoint = func(t *testing.T) (string, map[string]any) {
		topic := rig.UniqueName("conformance")
		consumer, err := consume(t, broker.Source(t, server.Address), topic)
		require.NoError(t, err)
		consumer.Close()
		return topic, map[string]any{"topic": topic}
	}
	adaptertest.Run(t, broker)
}

func consume(t *testing.T, source adapter.Source, filter string) (adapter.Consumer, error) {
	connection, err := source.Connect(t.Context(), adapter.ConnectOptions{Budget: adapter.NewBudget(10, 1000)})
	require.NoError(t, err)
	t.Cleanup(connection.Close)
	return connection.Consume(t.Context(), adapter.Endpoint{Name: filter, Settings: source})
}

// refuseSubscriptions stands in for a broker, since Mosquitto needs a plugin to refuse one.
func refuseSubscriptions(conn net.Conn) {
	defer conn.Close()
	for {
		switch packet, err := packets.ReadPacket(conn); {
		case err != nil || packet.Type == packets.DISCONNECT:
			return
		case packet.Type == packets.CONNECT:
			_, _ = packets.NewControlPacket(packets.CONNACK).WriteTo(conn)
		case packet.Type == packets.SUBSCRIBE:
			_, _ = (&packets.Suback{PacketID: packet.PacketID(), Reasons: []byte{0x87}, Properties: &packets.Properties{}}).WriteTo(conn)
		}
	}
}

func TestARefusedSubscriptionIsReported(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go refuseSubscriptions(conn)
		}
	}()
	source := new(Settings)
	require.Empty(t, spec.Decode(map[string]any{"url": "mqtt://" + listener.Addr().String()}, source))

	_, err = consume(t, source, "orders")
	require.ErrorContains(t, err, "refused the subscription (0x87): not authorized")
	check := source.Test(t.Context(), []adapter.Endpoint{{Name: "orders", Settings: source}})[1]
	require.Equal(t, adapter.Check{Name: "topic orders", Status: adapter.Failed, Message: err.Error()}, check)
}
