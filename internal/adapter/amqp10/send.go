package amqp10

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/Azure/go-amqp"
	"golang.org/x/sync/errgroup"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// addressesAtOnce keeps one slow address from holding up the rest of its batch.
const addressesAtOnce = 8

// errStale is a link that the broker closed while it was idle, as Service Bus does after ten minutes.
var errStale = errors.New("the link was closed before anything was sent")

// Send implements adapter.Destination.
func (s *SendSettings) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	c := through.(*connection)
	results := make([]adapter.Result, len(messages))
	byAddress := map[string][]*transfer{}
	for i := range messages {
		if t, err := s.newTransfer(&messages[i], &results[i]); err != nil {
			results[i].Err = err
		} else {
			byAddress[t.address] = append(byAddress[t.address], t)
		}
	}
	var sending errgroup.Group
	sending.SetLimit(addressesAtOnce)
	for _, transfers := range byAddress {
		sending.Go(func() error {
			s.sendEachOnItsMerits(ctx, c, transfers)
			return nil
		})
	}
	_ = sending.Wait()
	return results
}

// sendEachOnItsMerits finds the one message that made the broker close the
// link by sending the unsettled ones again, alone.
func (s *SendSettings) sendEachOnItsMerits(ctx context.Context, c *connection, transfers []*transfer) {
	unsettled, err := c.send(ctx, transfers, s.Timeout.Std())
	if err == nil {
		return
	}
	failure := explainSending(err, exchange.Unconfirmed)
	if failure.Kind == exchange.Unauthorized {
		failure.Kind = adapter.KindOfDenial(s.Address)
	}
	aboutOneMessage := conditionOf(err) != "" && (failure.Kind == exchange.Unacceptable || failure.Kind == exchange.Unconfirmed)
	for _, t := range unsettled {
		if aboutOneMessage && len(transfers) > 1 {
			s.sendEachOnItsMerits(ctx, c, []*transfer{t})
		} else {
			t.result.Err = failure
		}
	}
}

// send sets the result of each transfer that the broker settles. It returns the others, and why.
func (c *connection) send(ctx context.Context, transfers []*transfer, timeout time.Duration) ([]*transfer, error) {
	ctx, cancel := adapter.AwaitAnswer(ctx, timeout)
	defer cancel()
	for {
		s, err := c.takeSender(ctx, transfers[0].address)
		if err != nil {
			return transfers, explainAttaching(err)
		}
		settled, err := awaitOutcomes(ctx, c.write(ctx, s, transfers), transfers)
		c.senders.put(s, err == nil)
		switch {
		case err == nil:
			return nil, nil
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case errors.Is(err, errStale):
			continue
		}
		return transfers[settled:], fmt.Errorf("not confirmed: %w", c.orLoss(err))
	}
}

// explainAttaching blames the address, never the message, for a link that the broker refuses.
func explainAttaching(err error) *exchange.Failure {
	if conditionOf(err) == "" {
		return exchange.AsFailure(err, exchange.Unreachable)
	}
	failure := explainSending(err, exchange.Unroutable)
	if failure.Kind == exchange.Unacceptable {
		failure.Kind = exchange.Unroutable
	}
	return failure
}

// written is a transfer that awaits its outcome, or why it was not sent.
type written struct {
	receipt amqp.SendReceipt
	// tooLarge is about this transfer alone, and broken about the link.
	tooLarge, broken error
}

// write sends in the background, since the library can outlast ctx while the broker takes nothing.
func (c *connection) write(ctx context.Context, s *sender, transfers []*transfer) <-chan written {
	progress, wasIdle := make(chan written, len(transfers)), s.used
	write := func() {
		for i, t := range transfers {
			receipt, err := s.link.SendWithReceipt(ctx, t.message, nil)
			if own, bare := err.(*amqp.Error); bare && own.Condition == amqp.ErrCondMessageSizeExceeded { //nolint:errorlint // a wrapped one is the broker's, and has closed the link
				progress <- written{tooLarge: exchange.Fail(exchange.Unacceptable, "it is larger than the %d bytes that the broker takes at this address", s.link.MaxMessageSize())}
				continue
			}
			if err != nil && i == 0 && wasIdle {
				err = errStale
			}
			if progress <- (written{receipt: receipt, broken: err}); err != nil {
				return
			}
		}
	}
	go c.socket.Gather(write) //nolint:errcheck // a failed write ends the connection, and so every wait
	return progress
}

// awaitOutcomes tells how many transfers, from the first, have their result.
func awaitOutcomes(ctx context.Context, progress <-chan written, transfers []*transfer) (int, error) {
	for i, t := range transfers {
		var w written
		select {
		case w = <-progress:
		case <-ctx.Done():
			w.broken = ctx.Err()
		}
		if w.broken != nil {
			return i, w.broken
		}
		if t.result.Err = w.tooLarge; w.tooLarge != nil {
			continue
		}
		outcome, err := w.receipt.Wait(ctx)
		if err != nil {
			return i, err
		}
		if t.result.Err = judge(outcome); t.result.Err == nil {
			t.result.Response = t.receipt()
		}
	}
	return len(transfers), nil
}
