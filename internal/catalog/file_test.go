package catalog_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/catalog"
	"bitween/internal/hub"
)

const valid = `informationTypes:
  - name: order
    promoted: {orderId: .orderId}
dataSources:
  - name: shop
    provider: rabbitmq
    settings:
      url: amqp://user:s3cret@localhost/
busGateways:
  - name: in
    informationType: order
    dataSource: shop
    endpoint: orders
    routes:
      - subscription: out
        when: .total > 0
subscriptions:
  - name: out
    informationType: order
    map: '{id: .orderId}'
    delivery:
      adapter: bitween.bus.rabbitmq
      dataSource: shop
      settings: {routingKey: warehouse}
`

func check(t *testing.T, text string) (catalog.Config, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("f.yaml", []byte(text), 0o600))
	file, err := catalog.ReadFile("f.yaml")
	if err != nil {
		return nil, err
	}
	plan, err := file.Check(hub.Adapters)
	return plan.Config, err
}

func TestMistakesNameFileLineFieldAndFix(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"busGateways:", "busGateway:", `f.yaml:9: busGateway: unknown field; did you mean "busGateways"?`},
		{"    provider:", "    provder:", `f.yaml:6: dataSources[shop].provder: unknown field; did you mean "provider"?`},
		{"provider: rabbitmq", "provider: RabbitMQ", `f.yaml:6: dataSources[shop].provider: there is no provider named "RabbitMQ"; did you mean "rabbitmq"?`},
		{"      url: amqp://user:s3cret@localhost/\n", "      prefetch: 10\n", `f.yaml:7: dataSources[shop].settings.url: is required.`},
		{"s3cret@", "s3cret/x@", `f.yaml:8: dataSources[shop].settings.url: is not a valid URL; percent-encode`},
		{"s3cret", "${BITWEEN_UNSET}", `f.yaml:8: dataSources[shop].settings.url: the environment variable BITWEEN_UNSET is not set`},
		{"    provider:", "    dedupeWindow: 30\n    provider:", `f.yaml:6: dataSources[shop].dedupeWindow: "30" is not a duration; write it like`},
		{"subscription: out", "subscription: otu", `f.yaml:15: busGateways[in].routes[0].subscription: there is no subscription named "otu"; did you mean "out"?`},
		{".total > 0", ".total >", `f.yaml:16: busGateways[in].routes[0].when: not a jq expression: unexpected EOF`},
		{".total > 0", "total > 0", `f.yaml:16: busGateways[in].routes[0].when: total is not a jq function; write .total for a field`},
		{".total > 0", "", `f.yaml:16: busGateways[in].routes[0].when: has no value`},
		{"'{id: .orderId}'", "{id: .orderId}", `f.yaml:20: subscriptions[out].map: must be a single value, not a set of name: value pairs; put an expression that starts with { or [ in quotes`},
		{"    map:", "    filter: .a\n    map:", `f.yaml:15: busGateways[in].routes[0].subscription: subscription "out" has a filter`},
		{"    endpoint: orders\n", "", `f.yaml:10: busGateways[in].endpoint: is required with a dataSource`},
		{"    endpoint: orders\n", "    endpoint: orders\n    settings: {vhost: x}\n", `f.yaml:14: busGateways[in].settings.vhost: unknown field; use one of prefetch, declare`},
		{"    endpoint: orders\n", "    endpoint: orders\n    settings: {prefetch: 0}\n", `f.yaml:14: busGateways[in].settings.prefetch: must be at least 1`},
		{"    endpoint: orders\n", "    endpoint: orders\n    endpoint: other\n", `f.yaml:14: busGateways[in].endpoint: is given twice`},
		{"      dataSource: shop\n      settings", "      settings", `f.yaml:21: subscriptions[out].delivery.dataSource: is required: bitween.bus.rabbitmq sends through`},
		{"{routingKey: warehouse}", `{routingKey: 'a.\(.b'}`, `f.yaml:24: subscriptions[out].delivery.settings.routingKey: \( must hold a jq expression`},
		{"dataSources:", "  - name: order\ndataSources:", `f.yaml:4: informationTypes[order].name: there is already`},
		{"dataSources:", "  - format: text\ndataSources:", `f.yaml:4: informationTypes[#2].name: is required`},
		{"s3cret", "${PASSWORD:-dev}", `f.yaml:8: dataSources[shop].settings.url: an environment variable is written ${NAME}`},
		{"      url:", "      password: ''\n      url:", `f.yaml:8: dataSources[shop].settings.password: is empty`},
		{"      url:", "      password: *s3cret\n      url:", `starts with *`},
		{"    endpoint:", "\tendpoint:", `not valid YAML`},
	} {
		_, err := check(t, strings.Replace(valid, c.from, c.to, 1))
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "\n", "one mistake is one error")
		require.NotContains(t, err.Error(), "s3cret")
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	want, err := check(t, valid)
	require.NoError(t, err)
	t.Setenv("QUEUE", "orders")
	for name, text := range map[string]string{
		"Windows":           "\uFEFF" + strings.ReplaceAll(valid, "\n", "\r\n"),
		"several documents": "---\n" + strings.Replace(valid, "busGateways:", "---\ndataSources:\nbusGateways:", 1) + "---\n",
		"capitals":          strings.Replace(valid, "    promoted:", "    format: JSON\n    promoted:", 1),
		"the environment":   strings.Replace(valid, "endpoint: orders", "endpoint: ${QUEUE}", 1),
		"anchors":           strings.NewReplacer("name: order", "name: &type order", "    informationType: order", "    <<: {informationType: *type}").Replace(valid),
	} {
		got, err := check(t, text)
		require.NoError(t, err, name)
		require.Len(t, got, len(want))
		for ref, resource := range want {
			require.True(t, catalog.Same(resource, got[ref]), "%s: %s", name, ref)
		}
	}
}

func TestAliasesCannotBlowAFileUp(t *testing.T) {
	_, err := check(t, "informationTypes: &a [*a, *a]")
	require.ErrorContains(t, err, "too large or too deeply nested")
}
