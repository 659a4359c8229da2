package soak

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

// Message n goes by RabbitMQ unless one of these divides it. The others are few because moto is slow.
const (
	sqsInEvery  = 199
	postedEvery = 251
	sqsOutEvery = 601
	// Of those by RabbitMQ, some are sent twice, some again with another body, and some are not JSON.
	twiceEvery    = 53
	conflictEvery = 997
	invalidEvery  = 991
)

func byRabbitMQ(n int) bool { return n%sqsInEvery != 0 && n%postedEvery != 0 }

func isInvalid(n int) bool { return byRabbitMQ(n) && n%invalidEvery == 0 }

func conflicts(n int) bool { return byRabbitMQ(n) && n%conflictEvery == 0 }

func bodyOf(n int) string {
	if isInvalid(n) {
		return "not JSON"
	}
	return fmt.Sprintf(`{"n":%d,"padding":%q}`, n, strings.Repeat("x", 200))
}

// load sends each message until it is confirmed, as a careful producer does. It
// is spread over the faults, so that each of them meets traffic.
type load struct {
	perFault int
	allowed  atomic.Int64
	done     sync.WaitGroup
	world    *world
}

func (l *load) allow(faults int) { l.allowed.Store(int64(faults * l.perFault)) }

func (l *load) wait() {
	finished := make(chan struct{})
	go func() { l.done.Wait(); close(finished) }()
	rig.Await(l.world.t, "the load ending", true, func() bool {
		l.world.pass(time.Millisecond)
		select {
		case <-finished:
			return true
		default:
			return false
		}
	})
}

func (w *world) startLoad(count, faults int) *load {
	l := &load{perFault: (count + faults - 1) / faults, world: w}
	ctx := w.t.Context()
	const tick = 20 * time.Millisecond
	step := max(1, l.perFault/int(faultInterval*3/2/tick))
	run := func(send func(from, to int) error) {
		l.done.Go(func() {
			ticks := time.NewTicker(tick)
			defer ticks.Stop()
			for from := 0; from < count && ctx.Err() == nil; <-ticks.C {
				// Faster while it is behind, as after the broker's restart.
				allowed := int(l.allowed.Load())
				if to := min(from+step*(1+(allowed-from)/l.perFault/2), allowed, count); send(from, to) == nil {
					from = to
				}
			}
		})
	}
	run(w.publisher(ctx))
	run(func(from, to int) error {
		for n := from; n < to; n++ {
			if n%sqsInEvery == 0 {
				if _, err := w.aws.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &w.sqsIn, MessageBody: new(bodyOf(n))}); err != nil {
					return err
				}
			}
		}
		return nil
	})
	turn := 0
	run(func(from, to int) error {
		for n := from; n < to; n++ {
			if n%sqsInEvery != 0 && n%postedEvery == 0 && !w.nodes[turn%len(w.nodes)].try("/bus/order", bodyOf(n), fmt.Sprint(n)) {
				turn++
				return errors.New("not accepted")
			}
		}
		return nil
	})
	return l
}

func (w *world) publisher(ctx context.Context) func(from, to int) error {
	var channel *amqp.Channel
	return func(from, to int) error {
		if channel == nil || channel.IsClosed() {
			connection, err := amqp.Dial(w.rabbit.URL)
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { _ = connection.Close() })
			if channel, err = connection.Channel(); err != nil {
				return err
			}
			if err := channel.Confirm(false); err != nil {
				return err
			}
		}
		var confirms []*amqp.DeferredConfirmation
		for n := from; n < to; n++ {
			for _, body := range rabbitBodies(n) {
				confirm, err := channel.PublishWithDeferredConfirm("", w.in, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, MessageId: fmt.Sprint(n), Body: []byte(body)})
				if err != nil {
					return err
				}
				confirms = append(confirms, confirm)
			}
		}
		for _, confirm := range confirms {
			if !confirm.Wait() {
				return errors.New("not confirmed")
			}
		}
		return nil
	}
}

func rabbitBodies(n int) []string {
	switch {
	case !byRabbitMQ(n):
		return nil
	case conflicts(n):
		return []string{bodyOf(n), bodyOf(n) + " "}
	case n%twiceEvery == 0:
		return []string{bodyOf(n), bodyOf(n)}
	}
	return []string{bodyOf(n)}
}
