package sqs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/adapter"
	"bitween/internal/adapter/adaptertest"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

func TestConformance(t *testing.T) {
	moto := rig.StartSQS(t)
	missing := moto + "/123456789012/missing"
	adaptertest.Run(t, adaptertest.Broker{
		Provider: Provider, Delivery: Delivery, Address: strings.TrimPrefix(moto, "http://"), Secret: "s3cret",
		Settings: func(address string) map[string]any {
			return map[string]any{"region": rig.Region, "endpointUrl": "http://" + address, "accessKeyId": "dummy", "secretAccessKey": "s3cret", "waitTime": "1s"}
		},
		NewEndpoint: func(t *testing.T) (string, map[string]any) {
			queue := rig.NewSQS(t, moto).Queue("conformance", nil)
			return queue, map[string]any{"queueUrl": queue}
		},
		Missing: missing, SendToMissing: map[string]any{"queueUrl": missing},
		Untakeable:   []byte("\x00"),
		Capabilities: adaptertest.Capabilities{MarksRedeliveries: true, TellsDepth: true},
	})
}

func TestPassedOnHeadersFitOrAreNamed(t *testing.T) {
	var settings SendSettings
	require.NoError(t, settings.QueueURL.UnmarshalText([]byte("http://localhost/1/q")))
	values := rapid.SampledFrom([]any{"text", "", "\x00", nil, true, int32(1), []byte{}, []byte{0}, []any{"a"}, strings.Repeat("x", 400<<10)})
	names := rapid.StringMatching(`(AWS\.|\.| )?h[a-z]{3}(\.)?`)
	rapid.Check(t, func(t *rapid.T) {
		message := adapter.Outgoing{Message: exchange.Message{MessageID: "id", Body: make([]byte, rapid.IntRange(1, 700<<10).Draw(t, "size"))}}
		message.Headers = rapid.MapOfN(names, values, 0, 15).Draw(t, "headers")
		settings.Base64 = true
		var result adapter.Result
		e, err := settings.newEntry(&message, &result)
		require.NoError(t, err)

		size := len(*e.MessageBody)
		for name, attribute := range e.MessageAttributes {
			size += sizeOf(name, attribute)
			require.Regexp(t, `^[a-z-]+$`, name)
			require.True(t, len(attribute.BinaryValue) > 0 || *attribute.StringValue > "\x00")
		}
		require.LessOrEqual(t, size, maxBytes)
		require.LessOrEqual(t, len(e.MessageAttributes), maxAttributes)
		for name := range message.Headers {
			if _, sent := e.MessageAttributes[name]; !sent {
				require.Contains(t, result.Notes[0], name)
			}
		}
	})
}
