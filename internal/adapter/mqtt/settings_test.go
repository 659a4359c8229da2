package mqtt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/spec"
)

func TestFilters(t *testing.T) {
	for _, filter := range []string{"a", "#", "+", "/", "a/+/b/#", "a//b", "$SYS/#", "$share/g/#", "Zoë 🍵"} {
		require.NoError(t, checkFilter(filter), filter)
	}
	for _, filter := range []string{"", "a#", "#/a", "a/b+", "++", "$share/g", "$share//a", "$share/+/a", "a\x00", "a\n", "\xff", "\ufffe", strings.Repeat("/", maxLevels)} {
		require.Error(t, checkFilter(filter), filter)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, bad := range []struct{ name, value string }{
		{"url", "tcp://host"}, {"url", "mqtt://user:12/hidden@host"}, {"url", "mqtt://user:hidden#@host"}, {"url", "mqtt://"}, {"clientId", "a/b"}, {"keepAlive", "1500ms"},
	} {
		settings := map[string]any{"url": "mqtt://host"}
		settings[bad.name] = bad.value
		problems := fmt.Sprint(spec.Decode(settings, new(Settings)))
		require.Contains(t, problems, bad.name)
		require.NotContains(t, problems, "hidden")
	}
	require.NotEmpty(t, spec.Decode(map[string]any{"topic": `a/+/\(.)`}, new(PublishSettings)))
}

func TestSessionIDsNeverChange(t *testing.T) {
	s := &Settings{identity: adapter.Identity{DataSource: "plant"}}
	require.Equal(t, "bitween-plant-d24ec4f1a98c", s.sessionID("a", "n1"))
	s.ClientID, s.identity.OnEveryNode = "hub", true
	require.Equal(t, []string{"hub-d24ec4f1a98c-n1", "$share/hub/a", "$share/g/a"}, []string{s.sessionID("a", "n1"), s.filterFor("a"), s.filterFor("$share/g/a")})
}

func outgoing(message exchange.Message) *adapter.Outgoing {
	return &adapter.Outgoing{Message: message, Scope: expr.NewScope(&exchange.Document{Message: message}, expr.NewDecoder(format.Reading{Format: "text"}.Reader()))}
}

func TestAValueFillsOnlyItsPlaceInATopic(t *testing.T) {
	part, _ := expr.ParseTemplate(`\(.)/out`)
	whole, _ := expr.ParseTemplate(`\(.)`)
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.SampledFrom([]rune("abcé/+#$\x7f")), 1, 4, -1).Draw(t, "value")
		scope := outgoing(exchange.Message{Body: []byte(value)}).Scope
		safe := !strings.ContainsAny(value, "+#\x7f") && value[0] != '$'
		_, err := renderTopic(whole, scope)
		require.Equal(t, safe, err == nil, err)
		if topic, err := renderTopic(part, scope); safe && !strings.Contains(value, "/") {
			require.Equal(t, value+"/out", topic)
		} else {
			require.Equal(t, exchange.Unacceptable, exchange.AsFailure(err, "").Kind)
		}
	})
}

func TestAProducersHeaderNeverFailsASend(t *testing.T) {
	var settings PublishSettings
	require.Empty(t, spec.Decode(map[string]any{"topic": "out"}, &settings))
	limits := &packets.Properties{MaximumPacketSize: new(uint32(200))}
	for _, bad := range []any{"two\nlines", strings.Repeat("x", 200), strings.Repeat("x", 70_000)} {
		var result adapter.Result
		message := exchange.Message{MessageID: "m", Envelope: exchange.Envelope{Headers: exchange.Headers{"bad": bad, adapter.MessageIDHeader: "theirs"}}}
		p, err := settings.newPublication(outgoing(message), limits, &result)
		require.NoError(t, err)
		require.Equal(t, []packets.User{{Key: adapter.MessageIDHeader, Value: "m"}}, p.Properties.User)
		require.Len(t, result.Notes, 1)
	}
}
