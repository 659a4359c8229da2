package sqs

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"

	"bitween/internal/adapter"
	"bitween/internal/batch"
	"bitween/internal/exchange"
)

var oneCall = batch.Limit[*entry]{Items: maxEntries, Bytes: maxBytes, Size: func(e *entry) int { return e.size }}

// Send implements adapter.Destination.
func (s *SendSettings) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	c := through.(*connection)
	results := make([]adapter.Result, len(messages))
	byQueue := map[string][]*entry{}
	for i := range messages {
		if e, err := s.newEntry(&messages[i], &results[i]); err != nil {
			results[i].Err = err
		} else if err := c.checkRegion(e.queueURL); err != nil {
			results[i].Err = err
		} else {
			byQueue[e.queueURL] = append(byQueue[e.queueURL], e)
		}
	}
	for _, entries := range byQueue {
		for len(entries) > 0 {
			c.sendEachOnItsMerits(ctx, oneCall.Cut(&entries))
		}
	}
	for _, result := range results {
		if denied, ok := errors.AsType[deniedError](result.Err); ok {
			denied.Kind = adapter.KindOfDenial(s.QueueURL)
		}
	}
	return results
}

// sendEachOnItsMerits takes a rejection as final only for a message that was
// judged alone, and without the headers that it only passes on.
func (c *connection) sendEachOnItsMerits(ctx context.Context, entries []*entry) {
	judgedTogether := !c.send(ctx, entries) && len(entries) > 1
	for _, e := range entries {
		if e.result.Err == nil || exchange.AsFailure(e.result.Err, exchange.Unconfirmed).Kind != exchange.Unacceptable {
			continue
		}
		if judgedTogether {
			c.sendEachOnItsMerits(ctx, []*entry{e})
		} else if len(e.passedOn) > 0 {
			e.dropPassedOn()
			c.send(ctx, []*entry{e})
		}
	}
}

type sendReceipt struct {
	MessageID      string `json:"messageId"`
	SequenceNumber string `json:"sequenceNumber,omitempty"`
}

// send sets each entry's result, and reports whether SQS judged them one by one.
func (c *connection) send(ctx context.Context, entries []*entry) bool {
	const action = "sqs:SendMessage"
	input := &awssqs.SendMessageBatchInput{QueueUrl: &entries[0].queueURL}
	byID := map[string]*entry{}
	for i, e := range entries {
		e.Id = new(strconv.Itoa(i))
		input.Entries, byID[*e.Id] = append(input.Entries, e.SendMessageBatchRequestEntry), e
	}
	output, err := call(ctx, c, action, 0, c.client.SendMessageBatch, input)
	for _, e := range entries {
		if e.result.Err = err; err == nil {
			e.result.Err = exchange.Fail(exchange.Unconfirmed, "SQS's answer did not mention this message")
		}
	}
	if err != nil {
		return false
	}
	for _, failed := range output.Failed {
		if e := byID[aws.ToString(failed.Id)]; e != nil {
			e.result.Err = judgeEntry(action, failed)
		}
	}
	for _, sent := range output.Successful {
		if e := byID[aws.ToString(sent.Id)]; e != nil {
			body, _ := json.Marshal(sendReceipt{aws.ToString(sent.MessageId), aws.ToString(sent.SequenceNumber)})
			e.result.Err, e.result.Response = nil, &exchange.File{ContentType: "application/json", Body: body}
		}
	}
	return true
}
