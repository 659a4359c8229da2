package test

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bitween/internal/adapter"
	"bitween/internal/api"
	"bitween/internal/supervisor"
	"bitween/test/rig"
	"bitween/test/servers"
)

// kafkaRelay is a cluster of its own, for a hub that passes the topic in to the topic out. Its fields add YAML.
type kafkaRelay struct {
	*rig.Kafka
	informationType, source, delivery string
}

func newKafkaRelay(t *testing.T, partitions int32, options ...kfake.Opt) *kafkaRelay {
	return &kafkaRelay{Kafka: rig.StartKafka(t, append(options, kfake.SeedTopics(partitions, "in", "out"))...)}
}

func (k *kafkaRelay) config() string {
	return fmt.Sprintf(`
informationTypes: [{name: order, %s}]
dataSources: [{name: stream, provider: kafka, settings: {brokers: %q}, %s}]
busGateways: [{name: in, informationType: order, dataSource: stream, endpoint: in, routes: [{subscription: out}]}]
subscriptions:
  - {name: out, informationType: order, delivery: {adapter: bitween.bus.kafka, dataSource: stream, settings: {topic: out, %s}}}
`, k.informationType, k.Address, k.source, k.delivery)
}

// feed spreads the bodies over so many keys.
func (k *kafkaRelay) feed(keys int, bodies ...string) {
	records := make([]*kgo.Record, len(bodies))
	for n, body := range bodies {
		records[n] = kgo.KeyStringRecord(fmt.Sprint("key-", n%keys), body)
	}
	k.Produce("in", records...)
}

func (k *kafkaRelay) delivered() []*kgo.Record { return k.Read("out", k.Written("out")) }

func recordHeaders(record *kgo.Record) map[string][]string {
	headers := map[string][]string{}
	for _, header := range record.Headers {
		headers[header.Key] = append(headers[header.Key], string(header.Value))
	}
	return headers
}

func awaitLag(t *testing.T, hub *rig.Hub, want int64) {
	t.Helper()
	rig.Await(t, "the lag", want, func() int64 {
		if depth := hub.Status("stream").Endpoints[0].Depth; depth != nil {
			return *depth
		}
		return -1
	})
}

func TestKafkaKillNineKeepsEachRecordAndEachKeysOrder(t *testing.T) {
	t.Parallel()
	const count, keys = 5000, 200
	k := newKafkaRelay(t, 6, kfake.NumBrokers(3))
	killTrial{
		count: count, config: strings.Replace(k.config(), "brokers:", "sessionTimeout: 5m, brokers:", 1), // which a restart must not wait for
		feed: func(bodies []string) { k.feed(keys, bodies...) },
		arrived: func() (arrivals []arrival) {
			seen, next := map[int]bool{}, map[int]int{}
			for _, record := range k.delivered() {
				var n int
				_, err := fmt.Sscanf(string(record.Value), `{"n":%d}`, &n)
				require.NoError(t, err)
				require.Equal(t, fmt.Sprint("key-", n%keys), string(record.Key))
				if !seen[n] {
					require.Equal(t, next[n%keys], n/keys, "its place in its key")
					seen[n], next[n%keys] = true, n/keys+1
				}
				arrivals = append(arrivals, arrival{recordHeaders(record)[adapter.MessageIDHeader][0], string(record.Value)})
			}
			return arrivals
		},
	}.run(t, "stream")
}

func TestKafkaTopicThatIsMadeAgainGivesNewDocuments(t *testing.T) {
	t.Parallel()
	k := newKafkaRelay(t, 1)
	// Only the topic's id tells one round from the next.
	round := func() {
		for _, topic := range []string{"in", "out"} {
			require.NoError(t, k.DeleteTopic(topic))
			require.NoError(t, k.CreateTopic(topic, 1, nil))
		}
		for range 3 {
			k.Produce("in", &kgo.Record{Value: []byte(`{}`), Timestamp: time.Unix(1_700_000_000, 0)})
		}
	}
	round()
	hub := startHub(t, k.config())
	hub.AwaitCount("status=succeeded", 3)
	round()
	hub.AwaitCount("status=succeeded", 6)
	require.Len(t, k.delivered(), 3)
	require.Zero(t, hub.Terminate())
	round()
	hub.Start().AwaitCount("status=succeeded", 9)
	require.Equal(t, []int{9, 9}, []int{hub.Count("kind=document"), hub.Count("kind=delivery")})
}

func TestKafkaRecordsPassThroughWhole(t *testing.T) {
	t.Parallel()
	k := newKafkaRelay(t, 1)
	k.informationType = "format: binary"
	k.delivery = `headers: {from: '\($headers | [."kafka-topic", ."kafka-partition", ."kafka-offset", ."kafka-timestamp", ."kafka-key"] | tojson)'}`
	headers := []kgo.RecordHeader{
		{Key: "hop", Value: []byte("a")}, {Key: "hop", Value: []byte{0xff}}, {Key: "hop", Value: []byte("c")}, {Key: "null"},
		{Key: "content-type", Value: []byte("application/avro")}, {Key: "content-encoding", Value: []byte("br")}, {Key: "correlation-id", Value: []byte("c-1")},
		{Key: adapter.MessageIDHeader, Value: []byte("upstream")}, {Key: "Authorization", Value: []byte("s3cret")},
	}
	key := []byte{0, 0xff}
	sent := []*kgo.Record{
		{Key: key, Value: []byte{0, 1}, Timestamp: time.UnixMilli(1700000000123)},
		{Key: key, Value: []byte{2}, Headers: headers}, // these wait their turn, so they are read back from the store
		{Key: key}, {Key: key, Value: []byte{}}, {Value: []byte("no key")}, {Key: []byte{}, Value: []byte("empty key")},
	}
	k.Produce("in", sent...)
	hub := startHub(t, k.config())
	hub.AwaitCount("status=succeeded", len(sent))

	got := k.delivered()
	contents := func(records []*kgo.Record) (all []string) {
		for _, record := range records {
			all = append(all, fmt.Sprintf("%#v %#v", record.Key, record.Value))
		}
		return all
	}
	require.ElementsMatch(t, contents(sent), contents(got))
	got = slices.DeleteFunc(got, func(record *kgo.Record) bool { return len(record.Key) == 0 })
	require.Equal(t, contents(sent[:4]), contents(got))
	require.Equal(t, []string{`["in",0,0,1700000000123,"AP8="]`}, recordHeaders(got[0])["from"])
	passed := recordHeaders(got[1])
	id := passed[adapter.MessageIDHeader][0]
	require.Equal(t, map[string][]string{
		"hop": {"a", "\xff", "c"}, "null": {""}, "content-type": {"application/avro"}, "content-encoding": {"br"}, "correlation-id": {"c-1"},
		adapter.MessageIDHeader: {id}, "from": passed["from"],
	}, passed)
	require.JSONEq(t, fmt.Sprintf(`{"messageId":%q,"partition":0,"offset":%d}`, id, got[1].Offset), hub.Call("GET /exchanges/"+id+"/response", "").Body)
	awaitLag(t, hub, 0)
}

func TestKafkaCommitsNothingWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	k := newKafkaRelay(t, 2)
	k.delivery = `key: 'all'`
	hub := startHub(t, k.config())
	hub.AwaitState("stream", supervisor.Connected)
	release := blockStore(t, hub)
	k.feed(10, bodies(20)...)
	awaitHolding(t, hub, "stream")
	awaitLag(t, hub, 20)
	// The records in hand are now the only copies.
	require.NoError(t, k.DeleteTopic("in"))
	rig.Await(t, "the deletion showing", true, func() bool { return hub.Status("stream").Endpoints[0].LastError.Message == "the topic was deleted" })
	release()
	hub.AwaitCount("status=succeeded", 20)
	for _, record := range k.delivered() {
		require.Equal(t, "all", string(record.Key))
	}
}

func TestKafkaThatIsLostShowsAndResumes(t *testing.T) {
	t.Parallel()
	disk := kfake.DataDir(t.TempDir())
	k := newKafkaRelay(t, 2, disk)
	hub := startHub(t, k.config())
	k.feed(3, bodies(3)...)
	hub.AwaitCount("status=succeeded", 3)
	k.Close()
	// The first error may be that of a connection that was made as the cluster closed.
	rig.Await(t, "the cause in the status", true, func() bool {
		return strings.Contains(hub.AwaitState("stream", supervisor.Disconnected).LastError.Message, "no broker answers")
	})

	back, err := servers.StartKafkaAt(int(netip.MustParseAddrPort(k.Address).Port()), disk)
	require.NoError(t, err)
	k.Kafka.Kafka = back
	k.feed(3, bodies(3)...)
	hub.AwaitCount("status=succeeded", 6)
	hub.AwaitState("stream", supervisor.Connected)
	require.Equal(t, []int{6, 6}, []int{hub.Count("kind=document"), k.Written("out")})
}

func TestKafkaGatewaysDoNotDisturbEachOther(t *testing.T) {
	t.Parallel()
	k := newKafkaRelay(t, 1)
	hub := startHub(t, strings.Replace(k.config(), "busGateways: [", "busGateways: [{name: late, informationType: order, dataSource: stream, endpoint: late}, ", 1))
	require.Contains(t, hub.AwaitState("stream", supervisor.Degraded).LastError.Message, `there is no topic "late"`)
	k.feed(1, `{}`)
	hub.AwaitCount("status=succeeded", 1)
	generation := k.GroupInfo("bitween.stream.in").Epoch

	require.NoError(t, k.CreateTopic("late", 1, nil))
	k.Produce("late", kgo.StringRecord(`{}`))
	hub.AwaitCount("kind=document&gateway=late", 1)
	require.Equal(t, generation, k.GroupInfo("bitween.stream.in").Epoch, "no rebalance")
	require.Regexp(t, `(?s)in +0.*late +\d.*out +1`, hub.CLI("source", "discover", "stream"))
}

func TestKafkaNodesShareATopicsPartitions(t *testing.T) {
	database := newDatabase(t)
	k := newKafkaRelay(t, 4)
	k.source = "consumeOn: everyNode"
	nodes := startNodes(t, database, k.config(), 2)
	rig.Await(t, "partitions for both", true, func() bool {
		group := k.GroupInfo("bitween.stream.in")
		return group != nil && group.State == "Stable" && len(group.Members) == 2 && group.Members[0].NumAssigned() == 2 && group.Members[1].NumAssigned() == 2
	})
	k.feed(100, bodies(100)...)
	nodes[0].AwaitCount("status=succeeded", 100)
	require.Zero(t, nodes[1].Terminate())
	k.feed(100, bodies(100)...)
	nodes[0].AwaitCount("status=succeeded", 200)
	require.Equal(t, []int{200, 200}, []int{nodes[0].Count("kind=document"), k.Written("out")})
}

func TestKafkaLoginsAndRights(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	withTLS, err := servers.KafkaTLS(dir)
	require.NoError(t, err)
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: operation, Allow: true}
	}
	users := []kfake.Opt{
		kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "u", "s3cret"), kfake.Superuser("SCRAM-SHA-256", "u", "s3cret"), kfake.Superuser("SCRAM-SHA-512", "u", "s3cret"),
		kfake.User("PLAIN", "looker", "s3cret", allow(kmsg.ACLResourceTypeTopic, "in", kmsg.ACLOperationDescribe)),
		kfake.User("PLAIN", "loner", "s3cret", allow(kmsg.ACLResourceTypeTopic, "in", kmsg.ACLOperationRead)),
	}
	open, secure := newKafkaRelay(t, 1, users...), newKafkaRelay(t, 1, append(users, withTLS)...)
	hub := startHub(t, secure.config())
	login := func(mechanism, user string) string {
		return fmt.Sprintf(`"mechanism":%q,"username":%q,"password":"s3cret"`, mechanism, user)
	}
	trust := fmt.Sprintf(`"caFile":%q`, filepath.Join(dir, "ca.pem"))
	certified := fmt.Sprintf(`,"tls":{%s,"certFile":%q,"keyFile":%q}`, trust, filepath.Join(dir, "client.pem"), filepath.Join(dir, "client.key"))
	for _, trial := range []struct {
		cluster        *kafkaRelay
		settings, want string
	}{
		{secure, login("PLAIN", "u") + certified, `^\[{connection ok [^}]*} {topic in ok it has 1 partition; the group bitween.stream.in has a lag of 0}\]$`},
		{secure, login("SCRAM-SHA-256", "u") + certified, "topic in ok"},
		{secure, login("SCRAM-SHA-512", "u") + certified, "topic in ok"},
		{secure, login("PLAIN", "looker") + certified, "topic in failed .*allow Read"},
		{secure, login("PLAIN", "loner") + certified, "topic in failed .*may not use the group"},
		{secure, login("PLAIN", "u") + `,"tls":{` + trust + `}`, "connection failed"},
		{secure, login("PLAIN", "u") + `,"useTls":true`, "connection failed .*unknown authority"},
		{open, login("PLAIN", "u"), "login warning PLAIN without TLS.*topic in ok"},
		{open, login("SCRAM-SHA-512", "stranger"), "connection failed .*login"},
	} {
		body := fmt.Sprintf(`{"provider":"kafka","settings":{"brokers":%q,%s}}`, trial.cluster.Address, trial.settings)
		checks := fmt.Sprint(rig.Fetch[api.Tested](hub, "POST /data-sources/stream/test", body).Checks)
		require.Regexp(t, trial.want, checks)
		require.NotContains(t, checks, "s3cret")
	}
}
