package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/bytedance/sonic"
	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/errgroup"
)

// runBare is the limit that the broker and the network set: it maps in plain Go,
// stores nothing, and acknowledges or answers once the destination has confirmed.
func runBare(encodedJob string) error {
	var j job
	if err := json.Unmarshal([]byte(encodedJob), &j); err != nil {
		return err
	}
	if j.Kafka != "" {
		return j.bareKafka()
	}
	in, err := openChannel(j.AMQP)
	if err != nil {
		return err
	}
	out, err := openChannel(j.AMQP)
	if err != nil {
		return err
	}
	if err := errors.Join(in.Qos(barePrefetch, 0, false), out.Confirm(false)); err != nil {
		return err
	}
	if j.Database != "" {
		return j.publishRows(out)
	} else if j.From == "" {
		return http.ListenAndServe(j.Listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			confirm, err := out.PublishWithDeferredConfirm("", j.To, true, false, j.outgoing(r.Header.Get("Idempotency-Key"), body))
			if err != nil || !confirm.Wait() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
	}
	deliveries, err := in.Consume(j.From, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	if j.To == "" {
		return j.postEach(deliveries)
	}
	// One publish for each delivery, so a confirm's tag is its delivery's.
	confirms := out.NotifyPublish(make(chan amqp.Confirmation, barePrefetch))
	go func() {
		for confirm := range confirms {
			if len(confirms) == 0 {
				_ = in.Ack(confirm.DeliveryTag, true)
			}
		}
	}()
	for delivery := range deliveries {
		if err := out.Publish("", j.To, true, false, j.outgoing(delivery.MessageId, delivery.Body)); err != nil {
			return err
		}
	}
	return errors.New("the broker stopped delivering")
}

const barePrefetch, barePosters = 2000, 32

func (j job) outgoing(id string, body []byte) amqp.Publishing {
	if j.Maps {
		var o order
		_ = sonic.Unmarshal(body, &o) // the check of what came out would show a failure
		body, _ = sonic.Marshal(o.picking())
	}
	return amqp.Publishing{DeliveryMode: amqp.Persistent, MessageId: id, ContentType: "application/json", Body: body}
}

func (j job) postEach(deliveries <-chan amqp.Delivery) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: barePosters}}
	var posters errgroup.Group
	for range barePosters {
		posters.Go(func() error {
			for delivery := range deliveries {
				request, _ := http.NewRequest(http.MethodPost, j.Receiver, bytes.NewReader(j.outgoing("", delivery.Body).Body))
				request.Header = http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {delivery.MessageId}}
				response, err := client.Do(request)
				if err != nil {
					return err
				}
				_, _ = response.Body.Close(), delivery.Ack(false)
			}
			return errors.New("the broker stopped delivering")
		})
	}
	return posters.Wait()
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
