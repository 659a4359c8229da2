package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// aws is moto as a test sees it, and the proxy through which a hub does.
type aws struct {
	*rig.SQS
	proxy *servers.SQSProxy
}

func newAWS(t *testing.T) aws {
	proxy, err := servers.NewSQSProxy(sqsURL)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return aws{rig.NewSQS(t, sqsURL), proxy}
}

// source has no keys, so it uses the default chain.
func (a aws) source(settings string) string {
	return fmt.Sprintf("dataSources: [{name: aws, provider: sqs, settings: {region: %s, endpointUrl: %q, %s}}]\n", rig.Region, a.proxy.URL, settings)
}

func (a aws) reading(queue, gateway string) string {
	return a.source("") + fmt.Sprintf(`
informationTypes: [{name: order, promoted: {n: .n}}]
busGateways: [{name: in, informationType: order, dataSource: aws, endpoint: %q, %s}]`, queue, gateway)
}

func (a aws) sending(format, settings string) string {
	return a.source("") + fmt.Sprintf(`
informationTypes: [{name: order, format: %s}]
busGateways: [{name: bus, informationType: order, routes: [{subscription: out}]}]
subscriptions: [{name: out, informationType: order, delivery: {adapter: bitween.bus.sqs, dataSource: aws, settings: {%s}}}]`, format, settings)
}

func (a aws) withDeadLetters(visibility string) (queue, dead string) {
	dead = a.Queue("dead", nil)
	redrive := fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":3}`, a.Attribute(dead, types.QueueAttributeNameQueueArn))
	return a.Queue("in", map[string]string{"VisibilityTimeout": visibility, "RedrivePolicy": redrive}), dead
}

func bodies(count int) (all []string) {
	for _, message := range numbered(0, count) {
		all = append(all, string(message.Body))
	}
	return all
}

// It runs alone: when moto is slow, messages are held longer, and extending them takes more calls.
func TestRabbitMQToSQSAndBack(t *testing.T) {
	const count = 600
	a, broker := newAWS(t), rig.NewBroker(t, amqpURL)
	in, between, out := broker.Queue("in", nil), a.Queue("between", nil), broker.Queue("out", nil)
	messages := numbered(0, count)
	for i := range messages {
		messages[i].CorrelationId, messages[i].Headers = "c-1", amqp.Table{"tenant": "acme", "count": int64(7)}
	}
	broker.Publish(in, messages...)
	hub := startHub(t, a.source(`accessKeyId: dummy, secretAccessKey: dummy, roleArn: "arn:aws:iam::123456789012:role/bitween"`)+fmt.Sprintf(`---
informationTypes: [{name: order}]
dataSources: [{name: shop, provider: rabbitmq, settings: {url: %q}}]
busGateways:
  - {name: there, informationType: order, dataSource: shop, endpoint: %s, routes: [{subscription: to-sqs}]}
  - {name: back, informationType: order, dataSource: aws, endpoint: %q, routes: [{subscription: to-rabbitmq}], paused: true}
subscriptions:
  - {name: to-sqs, informationType: order, delivery: {adapter: bitween.bus.sqs, dataSource: aws, settings: {queueUrl: %[3]q}}}
  - {name: to-rabbitmq, informationType: order, delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}}
`, amqpURL, in, between, out))
	hub.AwaitCount("status=succeeded", count)
	hub.CLI("gateway", "resume", "back")

	var got []string
	for _, message := range broker.Take(out, count) {
		require.Equal(t, []any{"c-1", "application/json", messages[0].Headers}, []any{message.CorrelationId, message.ContentType, message.Headers})
		got = append(got, string(message.Body))
	}
	require.ElementsMatch(t, bodies(count), got)
	a.AwaitHeld(between, 0)
	sends, reads := a.proxy.Calls("SendMessageBatch"), a.proxy.Calls("ReceiveMessage", "DeleteMessageBatch", "ChangeMessageVisibilityBatch")
	t.Logf("calls for %d messages: %d out, %d in", count, sends, reads)
	require.LessOrEqual(t, float64(sends), 0.125*count)
	require.LessOrEqual(t, float64(reads), 0.25*count)
	require.Positive(t, a.proxy.Calls(""), "the role was assumed, through STS's other protocol")
}

// SQS hands a FIFO group to one receive at a time. moto has no lock around that, and can split it between two that run at once.
const oneReceiver = "settings: {receivers: 1}"

func TestFIFO(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	in, out := a.Queue("in.fifo", nil), a.Queue("out.fifo", nil)
	a.Send(in, bodies(35)...)
	hub := startHub(t, a.reading(in, oneReceiver))
	hub.AwaitCount("kind=document", 35)
	for i, document := range slices.Backward(hub.Exchanges("")) {
		require.Equal(t, fmt.Sprint(34-i), document.Properties["n"], "a group is stored in order")
	}

	hub.Apply(a.sending("json", fmt.Sprintf(`queueUrl: %q, groupId: 'g-\(.n)', attributes: {kind: 'order \(.n)'}`, out)))
	hub.Post("order", `{"n":7}`)
	message, delivery := a.Take(out, 1)[0], hub.AwaitFirst("status=succeeded")
	require.Equal(t, []string{"g-7", delivery.ID, "order 7"}, []string{message.Attributes["MessageGroupId"], message.Attributes["MessageDeduplicationId"], *message.MessageAttributes["kind"].StringValue})
	require.JSONEq(t, fmt.Sprintf(`{"messageId":%q,"sequenceNumber":%q}`, *message.MessageId, message.Attributes["SequenceNumber"]), hub.Call("GET /exchanges/"+delivery.ID+"/response", "").Body)
}

func TestSNSEnvelopes(t *testing.T) {
	t.Parallel()
	const envelope = `{"Type":"Notification","MessageId":"sns-1","TopicArn":"arn:aws:sns:eu-west-1:1:orders","Message":"{\"n\":1}","MessageAttributes":{"tenant":{"Type":"String","Value":"acme"}}}`
	a := newAWS(t)
	queue := a.Queue("in", nil)
	a.Send(queue, envelope)
	hub := startHub(t, a.reading(queue, `settings: {waitTime: 1s}`))
	hub.AwaitReceived("aws", 1)
	require.Contains(t, hub.CLI("source", "status", "aws"), "set unwrapSns: true")

	hub.Apply(a.reading(queue, `settings: {unwrapSns: true}`))
	rig.Await(t, "the advice", "", func() string { return hub.Status("aws").Endpoints[0].Advice })
	a.Send(queue, envelope, envelope, `{"n":2}`)
	hub.AwaitReceived("aws", 4)
	unwrapped := hub.Exchanges("property=n:1")
	require.Len(t, unwrapped, 1)
	require.Equal(t, []any{"sns-1", "acme"}, []any{unwrapped[0].MessageID, unwrapped[0].Headers["tenant"]})
	require.Equal(t, 1, hub.Count("property=n:2"))
}

func TestStoreOutageSendsNothingToTheDeadLetterQueue(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue, dead := a.withDeadLetters("2")
	hub := startHub(t, a.reading(queue, "settings: {receivers: 2}"))
	release := blockStore(t, hub)
	a.Send(queue, bodies(50)...)
	awaitHolding(t, hub, "aws")
	time.Sleep(5 * time.Second)
	receives := a.proxy.Calls("ReceiveMessage")
	time.Sleep(25 * time.Second)
	require.LessOrEqual(t, a.proxy.Calls("ReceiveMessage"), receives+1, "polling stops")
	release()

	a.AwaitHeld(queue, 0)
	require.Equal(t, 50, hub.Count("kind=document"))
	require.Zero(t, a.Held(dead))
}

func TestFailingDeleteShowsInTheStatus(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue := a.Queue("in", map[string]string{"VisibilityTimeout": "2"})
	a.proxy.Fake("DeleteMessageBatch", servers.SQSError(http.StatusForbidden, "AccessDenied"))
	a.Send(queue, `{}`)
	hub := startHub(t, a.reading(queue, ""))
	require.Contains(t, hub.AwaitState("aws", supervisor.Degraded).LastError.Message, "allow sqs:DeleteMessage")

	a.proxy.Fake("DeleteMessageBatch", nil)
	a.AwaitHeld(queue, 0)
	hub.AwaitState("aws", supervisor.Connected)
	require.Equal(t, 1, hub.Count("kind=document"))
}

func TestWhatSQSCannotTakeFailsAloneAndForGood(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue := a.Queue("out", nil)
	hub := startHub(t, a.sending("binary", fmt.Sprintf("queueUrl: %q", queue)))
	hub.CLI("gateway", "pause", "bus") // so that they are sent together
	for range 10 {
		hub.Post("order", strings.Repeat("x", 200<<10), "Not-Valid!", "v")
	}
	causes := map[string]string{"too large": strings.Repeat("x", 1<<20+1), "empty": "", "set base64": "\xff\x00"}
	for cause, body := range causes {
		hub.Post("order", body, "X-Correlation-Id", cause)
	}
	hub.CLI("gateway", "resume", "bus")
	hub.AwaitCount("status=pending", 0)
	require.Len(t, a.Take(queue, 10), 10)
	require.Contains(t, hub.AwaitFirst("status=succeeded").Notes[0], "left out: not-valid!")
	for cause := range causes {
		require.Contains(t, hub.AwaitFirst("status=rejected&correlationId="+url.QueryEscape(cause)).Error, cause)
	}

	hub.Apply(a.sending("binary", fmt.Sprintf("queueUrl: %q, base64: true, delay: 1s", queue)) + fmt.Sprintf(`
---
busGateways: [{name: back, informationType: order, dataSource: aws, endpoint: %q}]`, queue))
	hub.CLI("exchange", "retry", hub.AwaitFirst("status=rejected&correlationId=set+base64").ID)
	require.Equal(t, "\xff\x00", hub.Call("GET /exchanges/"+hub.AwaitFirst("gateway=back").ID+"/input", "").Body)
}

func TestEachEntryOfABatchIsJudgedAlone(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	hub := startHub(t, a.sending("text", fmt.Sprintf("queueUrl: %q", a.Queue("out", nil))))
	var mended atomic.Bool
	a.proxy.Fake("SendMessageBatch", func(request []byte) (int, string) {
		var call struct {
			Entries []struct {
				ID                string `json:"Id"`
				MessageBody       string
				MessageAttributes map[string]any
			}
		}
		require.NoError(t, json.Unmarshal(request, &call))
		var sent, failed []string
		for _, e := range call.Entries {
			switch {
			case e.MessageBody == "bad" || e.MessageAttributes["unwelcome"] != nil:
				failed = append(failed, fmt.Sprintf(`{"Id":%q,"Code":"InvalidParameterValue","SenderFault":true}`, e.ID))
			case e.MessageBody == "unlucky" && !mended.Load():
				failed = append(failed, fmt.Sprintf(`{"Id":%q,"Code":"ThrottlingException","SenderFault":true}`, e.ID))
			default:
				sent = append(sent, fmt.Sprintf(`{"Id":%q,"MessageId":"m"}`, e.ID))
			}
		}
		return http.StatusOK, fmt.Sprintf(`{"Successful":[%s],"Failed":[%s]}`, strings.Join(sent, ","), strings.Join(failed, ","))
	})
	hub.CLI("gateway", "pause", "bus")
	good, bad, unlucky, headed := hub.Post("order", "good"), hub.Post("order", "bad"), hub.Post("order", "unlucky"), hub.Post("order", "good", "Unwelcome", "v")
	hub.CLI("gateway", "resume", "bus")

	hub.AwaitFirst("status=succeeded&document=" + good.ID)
	hub.AwaitFirst("status=rejected&document=" + bad.ID)
	require.Contains(t, hub.AwaitFirst("status=succeeded&document=" + headed.ID).Notes[0], "unwelcome")
	require.Equal(t, exchange.Refused, hub.AwaitFirst("status=failed&document="+unlucky.ID).Failure.Kind)
	mended.Store(true)
	hub.AwaitFirst("status=succeeded&document=" + unlucky.ID)
}

func statusesOf(tested api.Tested) (statuses []adapter.CheckStatus) {
	for _, check := range tested.Checks {
		statuses = append(statuses, check.Status)
	}
	return statuses
}

func TestSQSTestAndDiscover(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue := a.Queue("in", map[string]string{"VisibilityTimeout": "10"})
	a.Send(queue, "1", "2")
	hub := startHub(t, a.reading(queue, "paused: true"))
	test := func() api.Tested { return rig.Fetch[api.Tested](hub, "POST /data-sources/aws/test", "") }
	require.Equal(t, []adapter.CheckStatus{adapter.OK, adapter.Warning}, statusesOf(test()))
	require.EqualValues(t, 2, *hub.Status("aws").Endpoints[0].Depth)

	// moto gives all queues at once, so the pages are faked.
	a.proxy.Fake("ListQueues", func(request []byte) (int, string) {
		if string(request) == `{"MaxResults":100,"NextToken":"a+b"}` {
			return http.StatusOK, fmt.Sprintf(`{"QueueUrls":[%q]}`, queue)
		}
		return http.StatusOK, `{"NextToken":"a+b"}`
	})
	require.Equal(t, "a+b", *rig.Fetch[api.Discovered](hub, "GET /data-sources/aws/discover", "").Next)
	require.Regexp(t, queue+` +2 +in\n`, hub.CLI("source", "discover", "aws", "--cursor", "a+b"))

	a.proxy.Fake("ListQueues", servers.SQSError(http.StatusForbidden, "AccessDenied"))
	denied := test()
	require.True(t, denied.OK)
	require.Equal(t, adapter.Check{Name: "ListQueues", Status: adapter.Warning, Message: "sqs:ListQueues is denied; only Discover needs it"}, denied.Checks[0])
	a.proxy.Fake("GetQueueAttributes", servers.SQSError(http.StatusForbidden, "AccessDenied"))
	require.Equal(t, []adapter.CheckStatus{adapter.Failed, adapter.Failed}, statusesOf(test()))
	require.Zero(t, a.proxy.Calls("ReceiveMessage"))

	// Receiving and deleting is enough to run.
	hub.Apply(strings.Replace(a.reading(queue, ""), "endpointUrl", "waitTime: 1s, endpointUrl", 1))
	hub.AwaitCount("kind=document", 2)

	a.proxy.Fake("ListQueues", servers.SQSError(http.StatusForbidden, "InvalidClientTokenId"))
	require.Contains(t, test().Checks[0].Message, "does not accept the credentials")
}

func TestChangesSendNothingToTheDeadLetterQueue(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue, dead := a.withDeadLetters("30")
	a.Send(queue, bodies(200)...)
	hub := startHub(t, a.reading(queue, ""))
	a.AwaitHeld(queue, 0)
	for receivers := range 4 {
		hub.Apply(a.reading(queue, fmt.Sprintf("settings: {receivers: %d}", receivers+2)))
	}
	a.Send(queue, "1", "2", "3")
	hub.AwaitCount("kind=document", 203)
	require.Zero(t, a.Held(dead))
}

func TestStoredMessagesAreDeletedWhenTheirGatewayGoes(t *testing.T) {
	t.Parallel()
	a := newAWS(t)
	queue := a.Queue("in", nil)
	a.Send(queue, bodies(10)...)
	deleting := make(chan struct{})
	a.proxy.Fake("DeleteMessageBatch", func([]byte) (int, string) { <-deleting; return 0, "" })
	hub := startHub(t, a.reading(queue, ""))
	hub.AwaitCount("kind=document", 10)
	hub.Call("DELETE /bus-gateways/in", "")
	close(deleting)
	a.AwaitHeld(queue, 0)
	require.Zero(t, a.proxy.Calls("ChangeMessageVisibilityBatch"), "none was handed back")
}
