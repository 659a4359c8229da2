package rabbitmq

import (
	"net/url"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter/adaptertest"
	"bitween/test/rig"
)

func TestConformance(t *testing.T) {
	address := rig.SharedBroker(t).URL
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	for _, queueType := range []string{"classic", "quorum"} {
		t.Run(queueType, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Broker{
				Provider: Provider, Delivery: Delivery, Address: parsed.Host, Secret: parsed.User.String(),
				Settings: func(host string) map[string]any {
					return map[string]any{"url": strings.Replace(address, parsed.Host, host, 1)}
				},
				NewEndpoint: func(t *testing.T) (string, map[string]any) {
					queue := rig.NewBroker(t, address).Queue("conformance", amqp.Table{"x-queue-type": queueType})
					return queue, map[string]any{"routingKey": queue}
				},
				Missing: "missing", SendToMissing: map[string]any{"routingKey": "missing"},
				Untakeable:   make([]byte, 128<<20+1), // over the default limit of every version
				Capabilities: adaptertest.Capabilities{KeepsOrder: true, CarriesID: true, MarksRedeliveries: true, TellsDepth: true},
			})
		})
	}
}
