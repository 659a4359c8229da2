package amqp10

import (
	"net/url"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter/adaptertest"
	"bitween/test/rig"
)

func TestOnRabbitMQ(t *testing.T) {
	address := rig.SharedBroker(t).URL
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	for name, test := range map[string]func(*testing.T, string){
		"a message that closes its link fails alone": messageThatClosesItsLinkFailsAlone,
		"logins":                               logins,
		"an auto-delete queue outlives a test": autoDeleteQueueOutlivesATest,
		"no credit while a lock runs out":      noCreditWhileALockRunsOut,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, address)
		})
	}
	for _, queueType := range []string{"classic", "quorum"} {
		t.Run("conformance on a "+queueType+" queue", func(t *testing.T) {
			t.Parallel()
			adaptertest.Run(t, adaptertest.Broker{
				Provider: Provider, Delivery: Delivery, Address: parsed.Host, Secret: parsed.User.String(),
				Settings: func(host string) map[string]any {
					return map[string]any{"url": strings.Replace(address, parsed.Host, host, 1)}
				},
				NewEndpoint: func(t *testing.T) (string, map[string]any) {
					queue := rabbitQueues + rig.NewBroker(t, address).Queue("conformance", amqp091.Table{"x-queue-type": queueType})
					return queue, map[string]any{"address": queue}
				},
				Missing: "/queues/missing", SendToMissing: map[string]any{"address": "/queues/missing"},
				Untakeable:   make([]byte, 16<<20+1),
				Capabilities: adaptertest.Capabilities{KeepsOrder: true, CarriesID: true, MarksRedeliveries: true, TellsDepth: true},
			})
		})
	}
}
