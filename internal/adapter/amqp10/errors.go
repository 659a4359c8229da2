package amqp10

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/go-amqp"

	"bitween/internal/exchange"
)

// conditionOf is empty unless err is a refusal.
func conditionOf(err error) amqp.ErrCond {
	if refusal, ok := errors.AsType[*amqp.Error](err); ok {
		return refusal.Condition
	}
	return ""
}

// plain strips the library's framing from an error, leaving the broker's words.
func plain(err error) error {
	if refusal, ok := errors.AsType[*amqp.Error](err); ok {
		return fmt.Errorf("%s (%s)", cmp.Or(refusal.Description, "no reason given"), refusal.Condition)
	}
	return err
}

// explainHandshake goes by the library's wording, since these errors have no types.
func explainHandshake(err error, loggedIn bool) error {
	switch text := err.Error(); {
	case strings.Contains(text, "auth failed"):
		return exchange.Fail(exchange.Unauthorized, "the login was refused; check the user name and password, key or certificate")
	case strings.Contains(text, "no supported auth mechanism"):
		return exchange.Fail(exchange.Unauthorized, "the broker does not offer this kind of login: %s", err)
	case loggedIn:
		return exchange.Fail(exchange.Unauthorized, "the broker closed the connection after the login; check the virtual host and the user's permissions on it")
	}
	return fmt.Errorf("no AMQP 1.0 greeting; check the port, amqp:// against amqps://, and whether a client certificate is needed: %w", err)
}

// explainReading says why an address cannot be read.
func explainReading(err error) error {
	switch condition := conditionOf(err); {
	case condition == amqp.ErrCondNotFound:
		return fmt.Errorf("%w; create it, or correct the address", plain(err))
	case condition == amqp.ErrCondUnauthorizedAccess:
		return fmt.Errorf("%w; the login needs the right to read it", plain(err))
	case condition == amqp.ErrCondNotAllowed && strings.Contains(plain(err).Error(), "requires sessions"):
		return fmt.Errorf("%w; Bitween cannot read a session-enabled queue or subscription", plain(err))
	}
	return plain(err)
}

// explainSending judges by the broker's condition. Without a known one, the failure is of the fallback kind.
func explainSending(err error, fallback exchange.FailureKind) *exchange.Failure {
	failure := exchange.AsFailure(plain(err), fallback)
	switch conditionOf(err) {
	case amqp.ErrCondNotFound, amqp.ErrCondResourceDeleted:
		failure.Kind = exchange.Unroutable
	case amqp.ErrCondUnauthorizedAccess:
		failure.Kind = exchange.Unauthorized
	case amqp.ErrCondMessageSizeExceeded, amqp.ErrCondDecodeError, amqp.ErrCondInvalidField, argumentError, argumentOutOfRange:
		failure.Kind = exchange.Unacceptable
	case amqp.ErrCondResourceLimitExceeded:
		failure.Kind = exchange.Refused
	case serverBusy:
		failure.Kind, failure.Status, failure.RetryAfter = exchange.Refused, http.StatusServiceUnavailable, throttlePause
	case serverTimeout:
		failure.Kind = exchange.Unconfirmed
	}
	return failure
}

// judge is nil only for the accepted outcome. The library's own Send takes released and modified for success.
func judge(outcome amqp.DeliveryState) error {
	switch o := outcome.(type) {
	case *amqp.StateAccepted:
		return nil
	case *amqp.StateReleased:
		return exchange.Fail(exchange.Unroutable, "the broker released it, and so did not keep it; on RabbitMQ, no queue is bound to this address")
	case *amqp.StateModified:
		return exchange.Fail(exchange.Refused, "the broker handed it back as modified")
	case *amqp.StateRejected:
		if o.Error == nil {
			return exchange.Fail(exchange.Refused, "the broker refused it: a queue is full and rejects messages, or has failed")
		}
		return explainSending(o.Error, exchange.Refused)
	}
	return exchange.Fail(exchange.Unconfirmed, "the broker settled it without an outcome")
}
