package rabbitmq

import (
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// A table from another kind of broker can have names that the library fails on halfway through a frame.
func TestATableWithALongNameIsLeftOut(t *testing.T) {
	var message adapter.Outgoing
	message.Headers = exchange.Headers{"kept": "v", "table": []any{exchange.Headers{strings.Repeat("n", 256): true}}}
	var result adapter.Result
	p, err := new(PublishSettings).newPublication(&message, frameSize, &result)
	require.NoError(t, err)
	require.Equal(t, amqp.Table{"kept": "v"}, p.Headers)
	require.Contains(t, result.Notes[0], `"table" was left out`)
}
