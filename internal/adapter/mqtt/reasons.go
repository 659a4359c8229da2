package mqtt

import (
	"cmp"
	"fmt"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/exchange"
)

// firstRefusal is the lowest reason code that is a failure.
const firstRefusal = 0x80

// reasons are the codes of section 2.4 of MQTT 5, which mean the same in every packet. One without a kind may pass.
var reasons = map[byte]struct {
	words string
	kind  exchange.FailureKind
}{
	0x81: {words: "malformed packet"},
	0x82: {words: "protocol error"},
	0x83: {words: "a rule of its own forbids it"},
	0x84: {words: "it does not speak MQTT 5"},
	0x85: {words: "the client id is not valid; set clientId"},
	0x86: {"wrong user name or password", exchange.Unauthorized},
	0x87: {"not authorized; check the login and its rights", exchange.Unauthorized},
	0x88: {words: "it is unavailable"},
	0x89: {words: "it is busy"},
	0x8A: {"this client is banned", exchange.Unauthorized},
	0x8B: {words: "it is shutting down"},
	0x8C: {"it wants another kind of login", exchange.Unauthorized},
	0x8D: {words: "the keep-alive ran out"},
	0x8E: {words: "another client took over the session; give each installation of Bitween a clientId of its own"},
	0x8F: {words: "it does not accept the filter"},
	0x90: {"it does not accept the topic", exchange.Unacceptable},
	0x91: {words: "the packet id is in use"},
	0x93: {words: "too many messages are unacknowledged"},
	0x95: {"the message is too large", exchange.Unacceptable},
	0x96: {words: "messages come too fast"},
	0x97: {words: "a quota is exceeded"},
	0x98: {words: "an administrator's action"},
	0x99: {"it does not accept the body's format", exchange.Unacceptable},
	0x9A: {words: "it keeps no retained messages"},
	0x9B: {words: "it does not take QoS 1"},
	0x9C: {words: "use another server"},
	0x9D: {words: "the server has moved"},
	0x9E: {words: "it has no shared subscriptions"},
	0x9F: {words: "connections come too fast"},
	0xA0: {words: "the connection has lasted as long as it allows"},
	0xA2: {words: "it has no wildcard subscriptions"},
}

// refusal explains a reason code. What completes "the broker ...".
func refusal(what string, code byte, properties *packets.Properties) *exchange.Failure {
	reason, itsWords := reasons[code], ""
	if properties.ReasonString != "" {
		itsWords = fmt.Sprintf(", %.200q", properties.ReasonString)
	}
	return exchange.Fail(cmp.Or(reason.kind, exchange.Refused), "the broker %s (0x%02X%s): %s", what, code, itsWords, cmp.Or(reason.words, "it does not say why")).WithStatus(int(code))
}
