package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"bitween/internal/adapter"
	"bitween/internal/adapter/adaptertest"
	"bitween/test/rig"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	cluster := rig.StartKafka(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "bitween", "s3cret"))
	provider := Provider
	provider.NewSettings = func() adapter.Source {
		s := new(Settings)
		s.reroute = func(string) string { return s.Brokers[0] }
		return s
	}
	adaptertest.Run(t, adaptertest.Broker{
		Provider: provider, Delivery: Delivery, Address: cluster.Address, Secret: "s3cret",
		Settings: func(address string) map[string]any {
			return map[string]any{"brokers": address, "mechanism": "SCRAM-SHA-256", "username": "bitween", "password": "s3cret"}
		},
		NewEndpoint: func(*testing.T) (string, map[string]any) {
			topic := cluster.Topic("conformance", 1)
			return topic, map[string]any{"topic": topic}
		},
		Missing: "missing", SendToMissing: map[string]any{"topic": "missing"},
		Untakeable:   make([]byte, 2<<20),
		Capabilities: adaptertest.Capabilities{KeepsOrder: true, TextHeaders: true, TellsDepth: true},
	})
}
