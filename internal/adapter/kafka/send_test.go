package kafka

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/spec"
)

// send gives each message's failure kind, which is empty for a success.
func (s *scene) send(c *connection, settings map[string]any, bodies ...string) (kinds []exchange.FailureKind) {
	destination := new(ProduceSettings)
	require.Empty(s, spec.Decode(settings, destination))
	messages := make([]adapter.Outgoing, len(bodies))
	for i, body := range bodies {
		message := exchange.Message{MessageID: fmt.Sprint(i), Body: []byte(body)}
		messages[i] = adapter.Outgoing{Message: message, Scope: expr.NewScope(&exchange.Document{Message: message}, expr.NewDecoder(format.Reading{Format: "text"}.Reader()))}
	}
	kinds = make([]exchange.FailureKind, len(bodies))
	for i, result := range destination.Send(s.Context(), c, messages) {
		if result.Err != nil {
			kinds[i] = exchange.AsFailure(result.Err, "unknown").Kind
		}
	}
	return kinds
}

func TestTheTopicsOwnLimitJudgesEachRecordAlone(t *testing.T) {
	s := newScene(t, 1)
	require.NoError(t, s.cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
	require.NoError(t, s.cluster.CreateTopic("large", 1, map[string]string{"max.message.bytes": "5000000"}))
	c, fits := s.connect(""), string(make([]byte, 900))
	var sending sync.WaitGroup
	kinds := make([][]exchange.FailureKind, 4)
	for i := range kinds {
		sending.Go(func() { kinds[i] = s.send(c, map[string]any{"topic": "small"}, fits, fits, fits+fits+fits, fits, fits) })
	}
	sending.Wait()
	for _, got := range kinds {
		require.Equal(t, []exchange.FailureKind{"", "", exchange.Unacceptable, "", ""}, got)
	}
	require.Equal(t, 16, s.cluster.Written("small"))
	require.Equal(t, []exchange.FailureKind{""}, s.send(c, map[string]any{"topic": "large"}, string(make([]byte, 3<<20))))
}

func TestTopicThatIsMissingFailsAloneUntilItIsMade(t *testing.T) {
	s := newScene(t, 1)
	c, toBody := s.connect(""), map[string]any{"topic": `\(.)`}
	require.Equal(t, []exchange.FailureKind{exchange.Unroutable, "", exchange.BadExpression}, s.send(c, toBody, "late", s.topic, "no name"))
	for range 2 {
		require.NoError(t, s.cluster.CreateTopic("late", 1, nil))
		require.Equal(t, []exchange.FailureKind{"", ""}, s.send(c, toBody, "late", s.topic))
		require.Equal(t, 1, s.cluster.Written("late"))
		require.NoError(t, s.cluster.DeleteTopic("late"))
	}
	require.Equal(t, []exchange.FailureKind{exchange.Unroutable, ""}, s.send(c, toBody, "late", s.topic))
	require.Equal(t, 4, s.cluster.Written(s.topic))
}

func TestDenialOfATopicThatADocumentChoseHoldsUpNoOther(t *testing.T) {
	s := newScene(t, 1)
	c := s.connect("")
	defer s.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: -1}).Remove()
	require.Equal(t, []exchange.FailureKind{exchange.Refused}, s.send(c, map[string]any{"topic": `\(.)`}, s.topic))
}

func TestSendFailsInTimeAndRecovers(t *testing.T) {
	for name, trial := range map[string]struct {
		request kmsg.Key
		err     *kerr.Error
		kind    exchange.FailureKind
	}{
		"too few replicas":     {kmsg.Produce, kerr.NotEnoughReplicas, exchange.Unconfirmed},
		"no right to write":    {kmsg.Produce, kerr.TopicAuthorizationFailed, exchange.Unauthorized},
		"no right to anything": {kmsg.InitProducerID, kerr.ClusterAuthorizationFailed, exchange.Unauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1)
			c := s.connect("")
			fault := s.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{trial.request}, Err: trial.err, Count: -1})
			timeout := map[bool]string{true: "300ms", false: "30s"}[trial.kind == exchange.Unconfirmed]
			require.Equal(t, []exchange.FailureKind{trial.kind}, s.send(c, map[string]any{"topic": s.topic, "timeout": timeout}, "first"))
			fault.Remove()
			require.Equal(t, []exchange.FailureKind{""}, s.send(c, map[string]any{"topic": s.topic}, "second"))
			records := s.cluster.Read(s.topic, s.cluster.Written(s.topic))
			require.Equal(t, "second", string(records[len(records)-1].Value))
		})
	}
}

func TestProducesAsJavaDoes(t *testing.T) {
	s := newScene(t, 7)
	weak := s.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Count: -1, When: func(request kmsg.Request) bool { return request.(*kmsg.ProduceRequest).Acks != -1 }})
	defer weak.Remove()
	murmur2 := map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107}
	require.Equal(t, []exchange.FailureKind{"", "", ""}, s.send(s.connect(""), map[string]any{"topic": s.topic, "key": `\(.)`}, "21", "foobar", "abc"))
	for _, record := range s.cluster.Read(s.topic, 3) {
		require.Equal(t, murmur2[string(record.Key)]&0x7fffffff%7, record.Partition)
		require.GreaterOrEqual(t, record.ProducerID, int64(0), "idempotent")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for problem, settings := range map[string]map[string]any{
		"host:port":        {"brokers": "a:9092,kafka"},
		"no scheme":        {"brokers": "user:s3cret@kafka:9092"},
		"names no broker":  {"brokers": ","},
		"all of mechanism": {"brokers": "a:9092", "username": "u", "password": "s3cret"},
	} {
		problems := fmt.Sprint(spec.Decode(settings, new(Settings)))
		require.Contains(t, problems, problem)
		require.NotContains(t, problems, "s3cret")
	}
}
