package main

import (
	"bufio"
	"errors"
	"net"
	"sync"

	"github.com/bytedance/sonic"
	amqp "github.com/rabbitmq/amqp091-go"
)

// bareRelay is the broker's limit: it maps in plain Go, stores nothing, and
// acknowledges what the broker has confirmed.
func bareRelay(url, from, to string) error {
	const prefetch = 2000
	in, err := openChannel(url)
	if err != nil {
		return err
	}
	out, err := openChannel(url)
	if err != nil {
		return err
	}
	if err := errors.Join(in.Qos(prefetch, 0, false), out.Confirm(false)); err != nil {
		return err
	}
	deliveries, err := in.Consume(from, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	// One publish for each delivery, so a confirm's tag is its delivery's.
	confirms := out.NotifyPublish(make(chan amqp.Confirmation, prefetch))
	go func() {
		for confirm := range confirms {
			if len(confirms) == 0 {
				_ = in.Ack(confirm.DeliveryTag, true)
			}
		}
	}()
	for delivery := range deliveries {
		var o order
		if err := sonic.Unmarshal(delivery.Body, &o); err != nil {
			return err
		}
		body, _ := sonic.Marshal(o.picking())
		message := amqp.Publishing{DeliveryMode: amqp.Persistent, MessageId: delivery.MessageId, ContentType: "application/json", Body: body}
		if err := out.Publish("", to, true, false, message); err != nil {
			return err
		}
	}
	return errors.New("the broker stopped delivering")
}

func openChannel(url string) (*amqp.Channel, error) {
	connection, err := amqp.DialConfig(url, amqp.Config{Dial: func(network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		if err != nil {
			return nil, err
		}
		return newBatchingConn(conn), nil
	}})
	if err != nil {
		return nil, err
	}
	return connection.Channel()
}

// batchingConn saves the system call that the client library makes for each message.
type batchingConn struct {
	net.Conn
	in      *bufio.Reader
	mu      sync.Mutex
	pending []byte
	wake    chan struct{}
}

func newBatchingConn(conn net.Conn) *batchingConn {
	c := &batchingConn{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10), wake: make(chan struct{}, 1)}
	go func() {
		var writing []byte
		for range c.wake {
			c.mu.Lock()
			writing, c.pending = c.pending, writing[:0]
			c.mu.Unlock()
			_, _ = conn.Write(writing)
		}
	}()
	return c
}

func (c *batchingConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *batchingConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.pending = append(c.pending, p...)
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return len(p), nil
}
