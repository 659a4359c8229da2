package rig

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"bitween/test/servers"
)

// Region is where SQS makes its queues.
const Region = "eu-west-1"

// SQS is a producer's and a consumer's view of moto.
type SQS struct {
	*sqs.Client
	URL string

	t T
}

// StartSQS returns moto's address. It also keeps the AWS SDK, here and in
// every hub started afterwards, away from real credentials and from the metadata service.
func StartSQS(t T) string {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "from-the-environment", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		Check(t, os.Setenv(name, value))
	}
	url, stop, err := servers.SQSURL(t.Context())
	Check(t, err)
	t.Cleanup(stop)
	return url
}

// NewSQS uses the moto at url.
func NewSQS(t T, url string) *SQS {
	return &SQS{sqs.New(sqs.Options{Region: Region, BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("rig", "dummy", "")}), url, t}
}

// Queue creates a queue with a name of its own, which is FIFO if prefix ends in .fifo, and returns its URL.
func (s *SQS) Queue(prefix string, attributes map[string]string) string {
	s.t.Helper()
	prefix, fifo := strings.CutSuffix(prefix, ".fifo")
	input := &sqs.CreateQueueInput{QueueName: new(UniqueName(prefix)), Attributes: map[string]string{}}
	if maps.Copy(input.Attributes, attributes); fifo {
		*input.QueueName += ".fifo"
		input.Attributes["FifoQueue"] = "true"
	}
	created, err := s.CreateQueue(s.t.Context(), input)
	Check(s.t, err)
	s.t.Cleanup(func() { _, _ = s.DeleteQueue(context.Background(), &sqs.DeleteQueueInput{QueueUrl: created.QueueUrl}) })
	return *created.QueueUrl
}

// Send sends bodies in order, in one group on a FIFO queue.
func (s *SQS) Send(queue string, bodies ...string) {
	s.t.Helper()
	for some := range slices.Chunk(bodies, 10) {
		input := &sqs.SendMessageBatchInput{QueueUrl: &queue}
		for i := range some {
			entry := types.SendMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), MessageBody: &some[i]}
			if strings.HasSuffix(queue, ".fifo") {
				entry.MessageGroupId, entry.MessageDeduplicationId = new("group"), new(UniqueName("id"))
			}
			input.Entries = append(input.Entries, entry)
		}
		_, err := s.SendMessageBatch(s.t.Context(), input)
		Check(s.t, err)
	}
}

// Attribute reads one attribute of a queue.
func (s *SQS) Attribute(queue string, name types.QueueAttributeName) string {
	s.t.Helper()
	output, err := s.GetQueueAttributes(s.t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: &queue, AttributeNames: []types.QueueAttributeName{name}})
	Check(s.t, err)
	return output.Attributes[string(name)]
}

// Held counts a queue's messages, hidden ones included.
func (s *SQS) Held(queue string) int {
	visible, _ := strconv.Atoi(s.Attribute(queue, types.QueueAttributeNameApproximateNumberOfMessages))
	hidden, _ := strconv.Atoi(s.Attribute(queue, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible))
	return visible + hidden
}

// AwaitHeld waits until a queue has so many messages.
func (s *SQS) AwaitHeld(queue string, want int) {
	s.t.Helper()
	Await(s.t, "the messages in "+queue, want, func() int { return s.Held(queue) })
}

// Take waits for count messages and deletes them.
func (s *SQS) Take(queue string, count int) (taken []types.Message) {
	s.t.Helper()
	// Patience starts anew with each message: moto takes minutes over a few thousand.
	for len(taken) < count {
		var got []types.Message
		Await(s.t, "another message from "+queue, true, func() bool {
			output, err := s.ReceiveMessage(s.t.Context(), &sqs.ReceiveMessageInput{
				QueueUrl: &queue, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
			})
			Check(s.t, err)
			got = output.Messages
			return len(got) > 0
		})
		input := &sqs.DeleteMessageBatchInput{QueueUrl: &queue}
		for _, message := range got {
			input.Entries = append(input.Entries, types.DeleteMessageBatchRequestEntry{Id: message.MessageId, ReceiptHandle: message.ReceiptHandle})
		}
		_, err := s.DeleteMessageBatch(s.t.Context(), input)
		Check(s.t, err)
		taken = append(taken, got...)
	}
	return taken
}
