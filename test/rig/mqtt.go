package rig

import (
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"bitween/test/servers"
)

// StartMosquitto gives a test a broker of its own, with further lines for mosquitto.conf.
func StartMosquitto(t testing.TB, settings ...string) *servers.Mosquitto {
	server, err := servers.StartMosquitto(t.Context(), settings...)
	RequireServer(t, err)
	t.Cleanup(server.Stop)
	return server
}

// MQTT is a producer's and a consumer's view of Mosquitto.
type MQTT struct {
	t      T
	client *paho.Client

	mu    sync.Mutex
	heard []*paho.Publish
}

// NewMQTT connects, and subscribes to the filters.
func NewMQTT(t T, server *servers.Mosquitto, filters ...string) *MQTT {
	t.Helper()
	conn, err := net.Dial("tcp", server.Address)
	Check(t, err)
	m := &MQTT{t: t}
	m.client = paho.NewClient(paho.ClientConfig{Conn: packets.NewThreadSafeConn(conn), OnPublishReceived: []func(paho.PublishReceived) (bool, error){m.hear}})
	_, err = m.client.Connect(t.Context(), &paho.Connect{
		CleanStart: true, UsernameFlag: true, Username: servers.MQTTUser, PasswordFlag: true, Password: []byte(servers.MQTTPassword),
		Properties: &paho.ConnectProperties{ReceiveMaximum: new(uint16(10_000))},
	})
	Check(t, err)
	t.Cleanup(func() { _ = m.client.Disconnect(&paho.Disconnect{}) })
	for _, filter := range filters {
		_, err = m.client.Subscribe(t.Context(), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter, QoS: 1}}})
		Check(t, err)
	}
	return m
}

func (m *MQTT) hear(received paho.PublishReceived) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heard = append(m.heard, received.Packet)
	return true, nil
}

// MQTTMessage has QoS 1, and user properties given as name, value, name, value.
func MQTTMessage(topic, body string, properties ...string) *paho.Publish {
	message := &paho.Publish{Topic: topic, QoS: 1, Payload: []byte(body), Properties: &paho.PublishProperties{}}
	for pair := range slices.Chunk(properties, 2) {
		message.Properties.User.Add(pair[0], pair[1])
	}
	return message
}

// Publish returns when the broker has the messages.
func (m *MQTT) Publish(messages ...*paho.Publish) {
	m.t.Helper()
	for _, message := range messages {
		_, err := m.client.Publish(m.t.Context(), message)
		Check(m.t, err)
	}
}

// Heard returns all that has arrived.
func (m *MQTT) Heard() []*paho.Publish {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.heard)
}

// AwaitHeard returns all that has arrived, once that is at least count messages.
func (m *MQTT) AwaitHeard(count int) []*paho.Publish {
	m.t.Helper()
	Await(m.t, "the messages heard", count, func() int { return min(count, len(m.Heard())) })
	return m.Heard()
}
