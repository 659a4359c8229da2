package sqs

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"bitween/internal/adapter"
	"bitween/internal/batch"
)

// consumer has several receivers. Each keeps its messages hidden until they
// are acknowledged, and only then receives again: every receive counts towards
// a dead-letter queue, so none is made while the store cannot keep up.
type consumer struct {
	*connection
	queueURL   string
	settings   QueueSettings
	visibility time.Duration

	// open ends at Close, and with it every hold.
	open    context.Context
	close   context.CancelFunc
	holding sync.WaitGroup
	// cannotHide is the advice that follows from the last change of visibility, if it failed.
	cannotHide atomic.Pointer[string]
}

// hold is the messages of one receive that are not yet acknowledged.
type hold struct {
	mu      sync.Mutex
	handles []string
	settled chan struct{}
}

type receipt struct {
	hold   *hold
	handle string
}

const (
	// The queue's own visibility timeout is used within these bounds: long enough
	// to extend, and short enough that a crash does not hide messages for long.
	standardVisibility = 30 * time.Second
	leastVisibility    = 2 * time.Second
	handBackTime       = 2 * time.Second
)

// Consume implements adapter.Connection.
func (c *connection) Consume(ctx context.Context, endpoint adapter.Endpoint) (adapter.Consumer, error) {
	if err := c.checkRegion(endpoint.Name); err != nil {
		return nil, err
	}
	settings := endpoint.Settings.(*Settings).QueueSettings
	opened := &consumer{connection: c, queueURL: endpoint.Name, settings: settings, visibility: settings.VisibilityTimeout.Std()}
	if opened.visibility == 0 {
		switch values, err := c.attributes(ctx, endpoint.Name, types.QueueAttributeNameVisibilityTimeout); {
		case err == nil:
			opened.visibility = min(max(time.Duration(values[0])*time.Second, leastVisibility), standardVisibility)
		case isDenied(err):
			opened.visibility = standardVisibility
		default:
			return nil, err
		}
	}
	opened.open, opened.close = context.WithCancel(context.Background())
	return opened, nil
}

func (c *consumer) Receive(ctx context.Context, accept func(...adapter.Incoming)) error {
	receivers, polling := errgroup.WithContext(ctx)
	backlog := make(chan struct{})
	for i := range c.settings.Receivers {
		poll := c.pollShort
		if i == 0 {
			poll = c.pollLong
		}
		receivers.Go(func() error {
			// All but the first poll only while there is a backlog, since each receive is billed.
			for busy := i == 0; polling.Err() == nil; {
				if !busy {
					select {
					case <-backlog:
					case <-polling.Done():
					}
				}
				if _ = c.budget.Wait(polling); polling.Err() != nil {
					continue
				}
				messages, err := poll(polling)
				if err != nil {
					return err
				}
				if busy = i == 0 || len(messages) > 0; len(messages) > maxEntries/2 {
					batch.Signal(backlog)
				}
				c.passOn(ctx, messages, accept)
			}
			return nil
		})
	}
	return receivers.Wait()
}

func seconds(d time.Duration) int32 { return int32(d / time.Second) }

func handlesOf(messages []types.Message) []string {
	handles := make([]string, len(messages))
	for i, message := range messages {
		handles[i] = *message.ReceiptHandle
	}
	return handles
}

// passOn returns when the messages are acknowledged, or ctx ends.
func (c *consumer) passOn(ctx context.Context, messages []types.Message, accept func(...adapter.Incoming)) {
	if len(messages) == 0 {
		return
	}
	h := &hold{handles: handlesOf(messages), settled: make(chan struct{})}
	incoming := make([]adapter.Incoming, len(messages))
	for i := range messages {
		incoming[i] = c.incoming(&messages[i])
		incoming[i].Receipt = receipt{h, h.handles[i]}
	}
	c.holding.Go(func() { c.keepHidden(h) })
	accept(incoming...)
	select {
	case <-h.settled:
	case <-ctx.Done():
	}
}

func (c *consumer) keepHidden(h *hold) {
	// At a third of the time, so that one extension can fail.
	extend := time.NewTicker(c.visibility / 3)
	defer extend.Stop()
	for {
		select {
		case <-h.settled:
			return
		case <-extend.C:
			c.setVisibility(c.open, h.remaining(), c.visibility)
		case <-c.open.Done():
			c.handBack(h.remaining())
			return
		}
	}
}

func (h *hold) remaining() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.handles)
}

func (h *hold) settle(handle string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.handles = slices.DeleteFunc(h.handles, func(held string) bool { return held == handle }); len(h.handles) == 0 {
		close(h.settled)
	}
}

func (c *consumer) handBack(handles []string) {
	ctx, cancel := context.WithTimeout(context.Background(), handBackTime)
	defer cancel()
	c.setVisibility(ctx, handles, 0)
}

// setVisibility can fail without loss: the message comes again later or sooner, and its key is known.
func (c *consumer) setVisibility(ctx context.Context, handles []string, timeout time.Duration) {
	input := &awssqs.ChangeMessageVisibilityBatchInput{QueueUrl: &c.queueURL}
	for i := range handles {
		input.Entries = append(input.Entries, types.ChangeMessageVisibilityBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: &handles[i], VisibilityTimeout: seconds(timeout)})
	}
	if len(handles) == 0 {
		return
	}
	if _, err := call(ctx, c.connection, "sqs:ChangeMessageVisibility", 0, c.client.ChangeMessageVisibilityBatch, input); err == nil {
		c.cannotHide.Store(nil)
	} else if ctx.Err() == nil {
		c.cannotHide.Store(new("held messages cannot be kept hidden, and so come twice: " + err.Error()))
	}
}

// AcksInAnyOrder implements adapter.Consumer.
func (c *consumer) AcksInAnyOrder() bool { return true }

func (c *consumer) Ack(ctx context.Context, receipts []adapter.Receipt) error {
	var deletes errgroup.Group
	for some := range slices.Chunk(receipts, maxEntries) {
		deletes.Go(func() error { return c.delete(ctx, some) })
	}
	return deletes.Wait()
}

// delete lets go of the messages even if it fails: they are stored, and need not come back sooner.
func (c *consumer) delete(ctx context.Context, receipts []adapter.Receipt) error {
	const action = "sqs:DeleteMessage"
	input := &awssqs.DeleteMessageBatchInput{QueueUrl: &c.queueURL}
	for i, one := range receipts {
		r := one.(receipt)
		defer r.hold.settle(r.handle)
		input.Entries = append(input.Entries, types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: &r.handle})
	}
	output, err := call(ctx, c.connection, action, 0, c.client.DeleteMessageBatch, input)
	if err == nil && len(output.Failed) > 0 {
		return judgeEntry(action, output.Failed[0])
	}
	return err
}

func (c *consumer) Close() {
	c.close()
	c.holding.Wait()
}
