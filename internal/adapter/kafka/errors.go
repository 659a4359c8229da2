package kafka

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// isUnacceptable is said of a whole batch, though one record or their sum may be the cause.
func isUnacceptable(err error) bool {
	return isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord)
}

func isUnknownTopic(err error) bool {
	return isAny(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID)
}

func isRefusedLogin(err error) bool {
	return isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState)
}

func explainConnecting(err error) *exchange.Failure {
	switch {
	case isRefusedLogin(err):
		return exchange.Fail(exchange.Unauthorized, "%s; check mechanism, username and password", err)
	case errors.Is(err, io.EOF):
		return exchange.Fail(exchange.Unreachable, "the broker hung up (%s); check that useTls and the login are what this port expects", err)
	}
	return exchange.Fail(exchange.Unreachable, "no broker answers: %s", err)
}

// explain judges the failure of something done with a topic.
func (c *connection) explain(topic string, err error) *exchange.Failure {
	switch _, answered := errors.AsType[*kerr.Error](err); {
	case isUnknownTopic(err), errors.Is(err, kerr.InvalidTopicException):
		return exchange.Fail(exchange.Unroutable, "there is no topic %q; create it, or correct the name", topic)
	case isUnacceptable(err):
		return exchange.Fail(exchange.Unacceptable, "topic %q does not take this record: %s", topic, err)
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		return exchange.Fail(exchange.Unauthorized, "this user may not use the group %q; allow Read on it, or set group", c.settings.groupFor(topic))
	case isAny(err, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed):
		return exchange.Fail(exchange.Unauthorized, "topic %q: %s; allow Read to consume, or Write to produce", topic, err)
	case errors.Is(err, kerr.FencedInstanceID):
		return exchange.Fail(exchange.Refused, "another Bitween has taken this one's place in the group %q; give each installation its own group, and each node its own name", c.settings.groupFor(topic))
	case isRefusedLogin(err):
		return explainConnecting(err)
	case isAny(err, context.Canceled, context.DeadlineExceeded) && c.alive.Err() == nil:
		return exchange.Fail(exchange.Unconfirmed, "topic %q: no answer in time; check that its partitions have leaders and enough replicas in sync", topic)
	case answered && !isAny(err, kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend):
		return exchange.Fail(exchange.Refused, "topic %q: %s", topic, err)
	}
	// Once the connection is lost, all that the library has to say is that it was stopped.
	return exchange.Fail(exchange.Unconfirmed, "topic %q: %s", topic, cmp.Or(context.Cause(c.alive), err))
}

// topicGoneError is adapter.ErrEndpointGone in Kafka's words.
type topicGoneError struct{}

func (topicGoneError) Error() string { return "the topic was deleted" }
func (topicGoneError) Unwrap() error { return adapter.ErrEndpointGone }
