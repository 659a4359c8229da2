package kafka

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// entry is one message on its way out.
type entry struct {
	record kgo.Record
	// sent has the partition and offset, once it is answered without an error.
	sent     *kgo.Record
	answered bool
	err      error
}

type produceReceipt struct {
	MessageID string `json:"messageId"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// Send implements adapter.Destination.
func (s *ProduceSettings) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	c := through.(*connection)
	results, entries, ready := make([]adapter.Result, len(messages)), make([]entry, len(messages)), make([]*entry, 0, len(messages))
	for i := range messages {
		if results[i].Err = s.fill(&entries[i].record, &messages[i]); results[i].Err == nil {
			ready = append(ready, &entries[i])
		}
	}
	ctx, cancel := context.WithTimeout(ctx, s.Timeout.Std())
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	c.shared.deliver(ctx, ready)
	c.judgeApart(ctx, failedBy(isUnacceptable, ready))

	receipts := make([]exchange.File, len(messages))
	for i := range entries {
		if e := &entries[i]; e.err != nil {
			failure := c.explain(e.record.Topic, e.err)
			if errors.Is(e.err, kerr.TopicAuthorizationFailed) {
				failure.Kind = adapter.KindOfDenial(s.Topic)
			}
			results[i].Err = failure
		} else if results[i].Err == nil {
			body, _ := json.Marshal(produceReceipt{messages[i].MessageID, e.sent.Partition, e.sent.Offset})
			receipts[i], results[i].Response = exchange.File{ContentType: "application/json", Body: body}, &receipts[i]
		}
	}
	return results
}

// judgeApart takes a refusal as final only for a record that was sent alone. A
// broker refuses a whole batch, which may hold other subscriptions' records too.
func (c *connection) judgeApart(ctx context.Context, refused []*entry) {
	if len(refused) == 0 {
		return
	}
	select {
	case c.turn <- struct{}{}:
		c.halve(ctx, refused)
		<-c.turn
	case <-ctx.Done():
		for _, e := range refused {
			e.err = context.Cause(ctx)
		}
	}
}

func (c *connection) halve(ctx context.Context, refused []*entry) {
	for _, half := range [][]*entry{refused[:len(refused)/2], refused[len(refused)/2:]} {
		if len(half) == 0 {
			continue
		}
		if c.apart.deliver(ctx, half); len(half) > 1 {
			c.halve(ctx, failedBy(isUnacceptable, half))
		}
	}
}

func failedBy(cause func(error) bool, entries []*entry) (failed []*entry) {
	for _, e := range entries {
		if e.err != nil && cause(e.err) {
			failed = append(failed, e)
		}
	}
	return failed
}
