package test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

var storeFiles = map[string]string{"sqlite": "sqlite.db", "postgres": "postgres.sql"}

// keptStore is what was known of a store when it was made. Answers are the API's, by path.
type keptStore struct {
	Token, PartnerKey, Cookie, Link string
	Answers                         map[string]string
}

// keptSecret never runs, so nothing replaces it.
const keptSecret = `  - {name: vault, informationType: order, delivery: {adapter: bitween.http, settings: {url: "https://erp.example/", bearerToken: s3cret}}}`

// wiring is the part of a kept store's configuration that names servers. It is replaced before the hub runs.
type wiring struct {
	config, in, out string
	broker          *rig.Broker
}

func wire(t *testing.T, hub *rig.Hub, server string, rc *receiver, customers ...int) wiring {
	crm := rig.OpenPostgres(t, rig.NewDatabase(t, server))
	crm.Exec(`CREATE TABLE customers AS SELECT unnest($1::bigint[]) AS id`, customers)
	w := wiring{broker: rig.NewBroker(t, amqpURL)}
	w.in, w.out = w.broker.Queue("in", nil), w.broker.Queue("out", nil)
	w.config = fmt.Sprintf(`
dataSources:
  - {name: shop, provider: rabbitmq, dedupeWindow: 438000h, dedupeScope: dataSource, settings: {url: %q}}
  - {name: crm, provider: postgres, dedupeWindow: 438000h, settings: {url: %q}}
busGateways: [{name: in, informationType: order, dataSource: shop, endpoint: %s}]
subscriptions:
  - {name: ordered, informationType: order, filter: .customer != null, orderBy: .customer, paused: true, delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: %s}}}
  - {name: rejected, informationType: order, filter: .n == 4, delivery: {adapter: bitween.http, settings: {url: %q}}}
  - {name: retried, informationType: order, filter: .n == 5, retryPolicy: patient, delivery: {adapter: bitween.http, settings: {url: %[5]q}}}`,
		amqpURL, crm.URL, w.in, w.out, rc.URL)
	hub.Args, hub.Env = []string{"--config", hub.Write("bitween.yaml", w.config)}, append(hub.Env, "BITWEEN_SECRET_KEY="+rig.SecretKey, "BITWEEN_NODE=only")
	return w
}

// orderedMessages are long enough to be stored compressed.
func orderedMessages() (messages []amqp.Publishing) {
	for step := range 3 {
		message := rig.Message(fmt.Sprint("step-", step), fmt.Sprintf(`{"customer":"c","step":%d,"note":%q}`, step, strings.Repeat("long ", 200)))
		message.Headers = amqp.Table{"count": int64(1) << 60, "urgent": true, "ratio": 0.5, "raw": []byte{0, 255}, "text": "é"}
		messages = append(messages, message)
	}
	return messages
}

func postAsPartner(hub *rig.Hub, key string) rig.Reply {
	return hub.CallAt(api.PartnerPrefix, "POST /gateways/batches", `{"orders":[{"n":10},{"n":11}]}`, "Authorization", "Bearer "+key)
}

func countRows(t *testing.T, db *sql.DB, rows string) (count int) {
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM `+rows).Scan(&count))
	return count
}

// TestKeptStoresOpenWhole is the promise of an upgrade. Neither it nor a released store may change to make it pass.
func TestKeptStoresOpenWhole(t *testing.T) {
	t.Parallel()
	kind, server := "postgres", postgresURL
	if server == "" {
		kind, server = "sqlite", rig.SharedPostgres(t) // for the table that is polled
	}
	releases, err := os.ReadDir("testdata/stores")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			dir, hub := filepath.Join("testdata/stores", release.Name()), newHub(t, "")
			if content := contentOf(t, dir, storeFiles[kind]); kind == "sqlite" {
				hub.Write("bitween.db", content)
			} else {
				hub.OnPostgres(rig.NewDatabase(t, server), "only")
				rig.OpenPostgres(t, hub.Database).Exec(content)
			}
			var kept keptStore
			require.NoError(t, json.Unmarshal([]byte(contentOf(t, dir, kind+".json")), &kept))
			requireRowsInEveryTable(t, hub)
			// Row 0 lies behind the bookmark, and row 3 is new.
			rc := newReceiver(t, nil)
			w := wire(t, hub, server, rc, 0, 1, 2, 3)
			hub.Start()
			requireSameAnswers(t, hub, kept)
			requireCredentialsWork(t, hub, kept)
			requireWorkGoesOn(t, hub, w, rc)
		})
	}
}

func requireRowsInEveryTable(t *testing.T, hub *rig.Hub) {
	db, query := storeOf(t, hub), `SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`
	if hub.Database != "" {
		query = `SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public'`
	}
	var tables string
	require.NoError(t, db.QueryRow(query).Scan(&tables))
	for table := range strings.FieldsSeq(tables) {
		if table != "runs" && table != "errands" { // which end with a run
			require.NotZero(t, countRows(t, db, table), table)
		}
	}
	require.NotZero(t, countRows(t, db, "documents WHERE length(body) < size"))
}

func requireSameAnswers(t *testing.T, hub *rig.Hub, kept keptStore) {
	for path, then := range kept.Answers {
		reply := hub.Call("GET "+path, "")
		require.Equal(t, http.StatusOK, reply.Status, path)
		if slices.Contains([]string{"input", "output", "response"}, filepath.Base(path)) {
			require.Equal(t, then, reply.Body, path)
			continue
		}
		var was, is any
		require.NoError(t, json.Unmarshal([]byte(then), &was))
		require.NoError(t, json.Unmarshal([]byte(reply.Body), &is))
		require.True(t, includes(is, was), "%s was\n%s\nand is\n%s", path, then, reply.Body)
	}
	for status := range strings.FieldsSeq("routed unrouted invalid split pending succeeded rejected failed skipped") {
		require.NotZero(t, hub.Count("informationType=order&status="+status), status)
	}
	require.Len(t, hub.Parked(), 1)
	require.Equal(t, http.StatusOK, hub.Call("GET /stats?range=1h", "").Status)
}

// includes lets an answer gain fields and items, and nothing else.
func includes(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !includes(fields[name], value) {
				return false
			}
		}
		return fields != nil
	case []any:
		items, _ := whole.([]any)
		for _, item := range items {
			if len(part) > 0 && includes(item, part[0]) {
				part = part[1:]
			}
		}
		return len(part) == 0
	}
	return whole == part
}

func requireCredentialsWork(t *testing.T, hub *rig.Hub, kept keptStore) {
	visit(t, hub).expect(http.StatusOK, "GET /api/v1/parked", "", "Authorization", "Bearer "+kept.Token)
	visit(t, hub).expect(http.StatusOK, "GET /api/v1/parked", "", "Cookie", kept.Cookie)
	visit(t, hub).expect(http.StatusOK, "POST /auth/setup", setupBody(kept.Link, "root"))
	require.Equal(t, "operator operator", logIn(t, hub, "operator").who())
	require.Equal(t, http.StatusAccepted, postAsPartner(hub, kept.PartnerKey).Status)
	require.NotContains(t, hub.Apply("subscriptions:\n"+keptSecret, "--dry-run"), "vault")
	require.Contains(t, hub.Apply("subscriptions:\n"+strings.Replace(keptSecret, "s3cret", "other", 1), "--dry-run"), "vault")
}

func requireWorkGoesOn(t *testing.T, hub *rig.Hub, w wiring, rc *receiver) {
	pending, documents := hub.Exchanges("subscription=ordered"), hub.Count("kind=document&dataSource=shop")
	w.broker.Publish(w.in, append(numbered(1, 6), orderedMessages()...)...)
	hub.AwaitReceived("shop", 8)
	require.Equal(t, documents, hub.Count("kind=document&dataSource=shop"), "all are duplicates")

	hub.CLI("subscription", "resume", "ordered")
	for i, delivered := range w.broker.Take(w.out, 3) {
		sent := orderedMessages()[i]
		require.Equal(t, []string{pending[2-i].ID, string(sent.Body)}, []string{delivered.MessageId, string(delivered.Body)})
		require.Subset(t, delivered.Headers, sent.Headers)
	}
	hub.CLI("exchange", "retry", hub.AwaitFirst("subscription=retried&status=failed").ID)
	hub.AwaitCount("subscription=retried&status=succeeded", 1)
	require.JSONEq(t, `{"n":5}`, rc.all()[0].body)
	hub.CLI("job", "start", rig.Fetch[api.List[api.Job]](hub, "GET /jobs", "").Items[0].ID)
	hub.AwaitCount("subscription=broken&status=failed", 2)

	hub.AwaitCount("subscription=rows&status=succeeded&property=id:3", 1)
	require.Equal(t, 3, hub.Count("kind=document&informationType=row"))
}
