package sqs

import (
	"context"
	"sync"
	"time"

	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// poll is one ReceiveMessage call. It is never cut off, because SQS may still
// give it messages, which would then stay hidden.
type poll struct {
	done     chan struct{}
	messages []types.Message
	err      error
}

// shortWait is that of every receiver but the first, so that stopping need not wait for them.
const shortWait = time.Second

// leftRunning has the long poll of each queue whose consumer has stopped. The
// next consumer takes it over; two side by side would hand one message back
// and forth until it was dead-lettered.
var leftRunning sync.Map

func (c *consumer) startPoll(wait time.Duration) *poll {
	p := &poll{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		var output *awssqs.ReceiveMessageOutput
		output, p.err = call(context.Background(), c.connection, "sqs:ReceiveMessage", wait, c.client.ReceiveMessage, &awssqs.ReceiveMessageInput{
			QueueUrl: &c.queueURL, MaxNumberOfMessages: int32(min(max(c.budget.Room(), 1), maxEntries)), WaitTimeSeconds: seconds(wait),
			VisibilityTimeout: seconds(c.visibility), MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: systemAttributes,
		})
		if p.err == nil {
			p.messages = output.Messages
		}
	}()
	return p
}

// pollLong gives nothing once ctx has ended.
func (c *consumer) pollLong(ctx context.Context) ([]types.Message, error) {
	key := [2]string{c.address, c.queueURL}
	left, _ := leftRunning.LoadAndDelete(key)
	p, adopted := left.(*poll)
	if !adopted {
		p = c.startPoll(c.settings.WaitTime.Std())
	}
	select {
	case <-p.done:
		if adopted {
			return p.messages, nil // its failure may be that of settings since mended
		}
		return p.messages, p.err
	case <-ctx.Done():
	}
	_, another := leftRunning.LoadOrStore(key, p)
	go func() {
		if <-p.done; another || leftRunning.CompareAndDelete(key, p) {
			c.handBack(handlesOf(p.messages))
		}
	}()
	return nil, nil
}

// pollShort waits a little past the end of ctx, and then hands back what comes.
func (c *consumer) pollShort(ctx context.Context) ([]types.Message, error) {
	p := c.startPoll(shortWait)
	select {
	case <-p.done:
		return p.messages, p.err
	case <-ctx.Done():
	}
	select {
	case <-p.done:
		return p.messages, nil
	case <-time.After(shortWait + shortWait/4):
		go func() {
			<-p.done
			c.handBack(handlesOf(p.messages))
		}()
		return nil, nil
	}
}
