package amqp10

import (
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/go-amqp"
)

const connectionStringStart = "endpoint=sb://"

// Service Bus's own names.
const (
	lockedUntilAnnotation = "x-opt-locked-until"

	serverBusy         amqp.ErrCond = "com.microsoft:server-busy"
	serverTimeout      amqp.ErrCond = "com.microsoft:timeout"
	argumentError      amqp.ErrCond = "com.microsoft:argument-error"
	argumentOutOfRange amqp.ErrCond = "com.microsoft:argument-out-of-range"
)

// throttlePause is how long a throttled namespace is left alone.
const throttlePause = 10 * time.Second

// parseConnectionString gives a login for SASL PLAIN, where a shared access
// rule's name is the user and its key the password.
func parseConnectionString(text string) (broker, error) {
	b := broker{serviceBus: true, secure: true}
	endpoint, rest, _ := strings.Cut(text[len("Endpoint="):], ";")
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Hostname() == "" || strings.TrimSuffix(endpoint[len("sb://"):], "/") != parsed.Host {
		return broker{}, errors.New("must have an Endpoint like sb://NAMESPACE.servicebus.windows.net/, and a semicolon after it")
	}
	b.host, b.port = parsed.Hostname(), parsed.Port()
	for pair := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(rest), ";"), ";") {
		switch name, value, _ := strings.Cut(pair, "="); strings.ToLower(strings.TrimSpace(name)) {
		case "sharedaccesskeyname":
			b.user = value
		case "sharedaccesskey":
			b.password = value
		case "entitypath":
			b.entity = value
		case "usedevelopmentemulator":
			b.secure = !strings.EqualFold(value, "true")
		case "transporttype":
			if strings.Contains(strings.ToLower(value), "websockets") {
				return broker{}, errors.New("asks for WebSockets, which Bitween does not speak; leave TransportType out, and open port 5671")
			}
		default:
			return broker{}, errors.New("takes only SharedAccessKeyName, SharedAccessKey and EntityPath after its Endpoint; signatures and Entra ID are not supported")
		}
	}
	switch {
	case b.user == "" || b.password == "":
		return broker{}, errors.New("needs both SharedAccessKeyName and SharedAccessKey")
	case strings.Contains(b.user+b.entity, "="):
		return broker{}, errors.New("lacks a semicolon between two of its parts")
	case !b.secure && b.host != "localhost" && !net.ParseIP(b.host).IsLoopback():
		return broker{}, errors.New("has UseDevelopmentEmulator, which sends the key without TLS and so is only for localhost")
	}
	return b, nil
}

var errStrayKey = errors.New("a Service Bus key is where it would not be kept secret; give the whole connection string, from Endpoint=sb://, as url")

// holdsKey finds part of a connection string in text that is shown.
func holdsKey(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "sharedaccesskey=") || strings.Contains(text, "sharedaccesssignature=")
}

// lock is how long Service Bus keeps a message for its receiver. It is zero on other brokers.
type lock struct{ halfway, end time.Time }

func lockOf(annotation any, now time.Time) lock {
	end, ok := annotation.(time.Time)
	if !ok {
		return lock{}
	}
	return lock{now.Add(end.Sub(now) / 2), end}
}

func (l lock) halfOver(now time.Time) bool { return !l.end.IsZero() && now.After(l.halfway) }
func (l lock) over(now time.Time) bool     { return !l.end.IsZero() && now.After(l.end) }

var errLockLost = errors.New("their locks ran out first; lower prefetch, or raise the entity's lock duration")
