package test

import (
	"fmt"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

// The console sends UTF-8, whatever the original was in.
func TestAnEditKeepsItsLettersAndItsMessageType(t *testing.T) {
	t.Parallel()
	broker := rig.SharedBroker(t)
	in, out := broker.Queue("in", nil), broker.Queue("out", nil)
	hub := startHub(t, fmt.Sprintf(`
informationTypes: [{name: order, format: xml, charset: latin1}]
dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]
busGateways: [{name: in, informationType: order, dataSource: shop, endpoint: %s, routes: [{subscription: out}]}]
subscriptions:
  - name: out
    informationType: order
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: '\(.order.to)'}}`, broker.URL, in))
	order := func(encoding, city, rest string) string {
		return fmt.Sprintf(`<?xml version="1.0" encoding=%q?><order><city>%s</city>%s</order>`, encoding, city, rest)
	}
	to := "<to>" + out + "</to>"
	for kind, rest := range map[string]string{"document": "<unclosed>", "delivery": ""} {
		broker.Publish(in, amqp.Publishing{MessageId: kind, Type: "OrderPlaced", Body: []byte(order("ISO-8859-1", "K\xf6ln", rest))})
		rig.Fetch[api.Exchange](hub, "POST /exchanges/"+hub.AwaitFirst("needsAttention=true").ID+"/retry",
			order("ISO-8859-1", "Köln", to), "Content-Type", "text/plain; charset=utf-8")
		sent := broker.Take(out, 1)[0]
		require.Equal(t, []string{order("UTF-8", "Köln", to), "application/xml; charset=utf-8", "OrderPlaced"},
			[]string{string(sent.Body), sent.ContentType, sent.Type}, kind)
	}
}
