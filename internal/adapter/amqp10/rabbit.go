package amqp10

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/Azure/go-amqp"
)

const (
	rabbitQueues     = "/queues/"
	rabbitExchanges  = "/exchanges/"
	rabbitManagement = "/management"
)

// errUnconvertible stands for a stack trace of RabbitMQ's.
var errUnconvertible = errors.New("RabbitMQ cannot convert a message in this queue to AMQP 1.0, as happens with a decimal header; read the queue with the rabbitmq provider")

func isRabbitAddress(address string) bool {
	return strings.HasPrefix(address, rabbitQueues) || strings.HasPrefix(address, rabbitExchanges)
}

// checkAddress refuses RabbitMQ's older forms. They create the queue that they name, so a misspelt one would swallow messages.
func (c *connection) checkAddress(address string) error {
	if c.rabbit && !isRabbitAddress(address) {
		return errors.New("on RabbitMQ an address is /queues/NAME or, to send to, /exchanges/NAME/KEY")
	}
	return c.broker.checkAddress(address)
}

// queueState is what RabbitMQ says of a queue.
type queueState struct {
	depth      int64
	autoDelete bool
	stream     bool
}

var errStream = errors.New("it is a stream, which keeps no place for its reader; bind a classic or quorum queue beside it, and read that")

// isStream waits only briefly: RabbitMQ does not answer during an alarm, when reading is what helps.
func (c *connection) isStream(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	state, _ := c.askAbout(ctx, address)
	return state.stream
}

// Depth implements adapter.Connection. It leaves out what consumers hold.
func (c *connection) Depth(ctx context.Context, address string) (int64, error) {
	state, err := c.askAbout(ctx, address)
	return state.depth, err
}

type linkPair struct {
	requests *amqp.Sender
	replies  *amqp.Receiver
}

func newManagementPair(ctx context.Context, session *amqp.Session) (pair linkPair, err error) {
	const name = "management"
	paired, settled := map[string]any{"paired": true}, amqp.SenderSettleModeSettled.Ptr()
	// The receiver goes first, to give its credit a head start.
	pair.replies, err = session.NewReceiver(ctx, rabbitManagement, &amqp.ReceiverOptions{
		Name: name, Properties: paired, TargetAddress: rabbitManagement,
		RequestedSenderSettleMode: settled, SettlementMode: amqp.ReceiverSettleModeFirst.Ptr(),
	})
	if err != nil {
		return pair, err
	}
	pair.requests, err = session.NewSender(ctx, rabbitManagement, &amqp.SenderOptions{
		Name: name, Properties: paired, SourceAddress: rabbitManagement,
		SettlementMode: settled, RequestedReceiverSettleMode: amqp.ReceiverSettleModeFirst.Ptr(),
	})
	return pair, err
}

// askAbout uses RabbitMQ's management node. AMQP 1.0 itself has no way to ask.
func (c *connection) askAbout(ctx context.Context, address string) (state queueState, err error) {
	if !c.rabbit || !strings.HasPrefix(address, rabbitQueues) {
		return state, errors.New("the broker does not tell how many messages wait there")
	}
	// The library gives credit in the background, and RabbitMQ refuses the rare request that overtakes the credit for its reply.
	for range 5 {
		if state, err = c.askOnce(ctx, address); conditionOf(err) != amqp.ErrCondPreconditionFailed {
			break
		}
	}
	return state, err
}

func (c *connection) askOnce(ctx context.Context, address string) (queueState, error) {
	pair, err := attach(ctx, c, address, newManagementPair)
	if err != nil {
		return queueState{}, err
	}
	defer func() { go pair.end() }()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// If this fails, no reply comes. It is not waited for, since it can outlast ctx while the broker holds back senders.
	go pair.link.requests.Send(context.Background(), &amqp.Message{ //nolint:errcheck // see above
		Value: amqp.Null{}, Properties: &amqp.MessageProperties{MessageID: "depth", To: &address, Subject: new("GET"), ReplyTo: new("$me")},
	}, nil)
	sealed, err := pair.link.replies.Receive(ctx, nil)
	if err != nil {
		return queueState{}, err
	}
	reply, _, err := decode(unseal(sealed))
	if err != nil {
		return queueState{}, err
	}
	fields, _ := reply.Value.(map[string]any)
	depth, told := fields["message_count"].(uint64)
	if !told {
		return queueState{}, fmt.Errorf("the broker answered: %v", reply.Value)
	}
	return queueState{int64(depth), fields["auto_delete"] == true, fields["type"] == "stream"}, nil
}
