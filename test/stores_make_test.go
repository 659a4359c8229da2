package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

var makeStores = flag.String("make-stores", "", "write a store of each database to this folder of testdata/stores")

// keptConfig is what the kept stores run on, apart from their wiring. Nothing in it expires within fifty years.
const keptConfig = `
informationTypes: [{name: order, retention: 438000h, promoted: {n: .n}}, {name: row, retention: 438000h, promoted: {id: .id}}]
retryPolicies: [{name: patient, rules: [{attempts: 3, delay: 438000h, jitter: 0}]}]
partners: [{name: acme, properties: {account: "4711"}}]
apiGateways: [{name: batches, informationType: order, partners: [acme], split: ".orders[]"}]
subscriptions:
  - {name: first, informationType: order, filter: .n == 1, map: '{n: "mapped"}', next: second}
  - {name: second, informationType: order}
  - {name: skips, informationType: order, filter: .n == 2, map: empty}
  - {name: broken, informationType: order, filter: .n == 3, map: error}
  - {name: rows, informationType: row, receive: {dataSource: crm, query: SELECT id FROM customers, cursor: id, every: 50ms, lateness: 10ms}}
` + keptSecret

// TestMakeStores runs once for a release: go test ./test -run MakeStores -make-stores NAME
func TestMakeStores(t *testing.T) {
	if *makeStores == "" {
		t.Skip("needs -make-stores")
	}
	dir := filepath.Join("testdata", "stores", *makeStores)
	require.NoError(t, os.MkdirAll(dir, 0o750))
	server := rig.SharedPostgres(t)
	for _, kind := range []string{"sqlite", "postgres"} {
		hub := newHub(t, "")
		if kind == "postgres" {
			hub.OnPostgres(rig.NewDatabase(t, server), kind)
		}
		kept := fillStore(t, hub, server)
		var store string
		if kind == "postgres" {
			store = portableDump(t, hub.Database)
		} else {
			hub.CLI("backup", "kept.db")
			store = contentOf(t, hub.Dir, "kept.db")
		}
		record, _ := json.MarshalIndent(kept, "", " ")
		require.NoError(t, os.WriteFile(filepath.Join(dir, storeFiles[kind]), []byte(store), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, kind+".json"), record, 0o600))
	}
}

// portableDump is plain SQL, without what only psql or some versions of the server know.
func portableDump(t *testing.T, database string) string {
	dump := postgresTool(t, "pg_dump", "--inserts", "--no-owner", "--no-privileges", database)
	return regexp.MustCompile(`(?m)^(--|\\|SET |SELECT pg_catalog\.set_config).*\n+`).ReplaceAllString(dump, "")
}

func fillStore(t *testing.T, hub *rig.Hub, server string) (kept keptStore) {
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, r received) {
		w.WriteHeader(map[string]int{`{"n":4}`: http.StatusBadRequest, `{"n":5}`: http.StatusInternalServerError}[r.body])
	})
	w := wire(t, hub, server, rc, 1, 2)
	hub.Env = append(hub.Env, "BITWEEN_MAX_BODY_SIZE=4KiB")
	hub.Write("bitween.yaml", keptConfig+"\n---"+w.config)
	hub.Start()
	db := storeOf(t, hub)

	w.broker.Publish(w.in, numbered(1, 6)...)
	hub.AwaitReceived("shop", 5)
	hub.AwaitCount("informationType=row&status=succeeded", 2)
	hub.AwaitCount("scheduled=true", 1)
	hub.Terminate()
	hub.Start() // which folds the journal of keys
	rig.Await(t, "the keys being folded", true, func() bool { return countRows(t, db, "dedupe_keys") >= 5 })

	w.broker.Publish(w.in, append(orderedMessages(), rig.Message("invalid", "{"), rig.Message("large", strings.Repeat("x", 5000)))...)
	kept.PartnerKey = rig.Fetch[api.PartnerKey](hub, "POST /partners/acme/keys", "").Key
	require.Equal(t, http.StatusAccepted, postAsPartner(hub, kept.PartnerKey).Status)
	kept.Token = rig.Fetch[api.Token](hub, "POST /tokens", `{"name":"ci","role":"viewer","expiresIn":"1d"}`).Token
	rig.Fetch[api.Account](hub, "PUT /accounts/operator", fmt.Sprintf(`{"role":"operator","password":%q}`, goodPassword))
	login := visit(t, hub).expect(http.StatusOK, "POST /auth/login", credentials("operator", goodPassword))
	kept.Cookie, _, _ = strings.Cut(login.Header.Get("Set-Cookie"), ";")
	kept.Link = setupLink.FindString(hub.CLI("account", "recover", "root"))
	hub.CLI("exchange", "retry", "--subscription", "broken", "--json")
	hub.AwaitReceived("shop", 5)
	hub.AwaitCount("subscription=ordered", 3)
	_, err := db.Exec(`INSERT INTO disabled_nodes VALUES ('retired')`)
	require.NoError(t, err)
	rig.Await(t, "the index", 0, func() int { return countRows(t, db, "search_blocks WHERE bloom IS NULL") })
	rig.Await(t, "traffic being recorded", true, func() bool { return countRows(t, db, "traffic") > 0 })

	// No setting lengthens these lives, so they are moved fifty years on. A job's id holds its time.
	const later = 18250 * 24 * 3600 * 1000
	_, err = db.Exec(fmt.Sprintf(`UPDATE sessions SET expires_at = expires_at + %d; UPDATE tokens SET expires_at = expires_at + %[1]d;
		UPDATE setup_links SET expires_at = expires_at + %[1]d; UPDATE jobs SET id = id + %d; UPDATE job_items SET job = job + %[2]d`, later, later<<20))
	require.NoError(t, err)
	kept.Answers = recordAnswers(hub)
	require.Zero(t, hub.Terminate())
	return kept
}

func recordAnswers(hub *rig.Hub) map[string]string {
	paths := []string{
		"/exchanges?informationType=order", "/exchanges?informationType=row", "/exchanges?property=n:1", "/exchanges?waiting=true", "/attention", "/parked",
		"/jobs", "/accounts", "/tokens", "/partners/acme", "/partners/acme/keys", "/retry-policies/patient", "/api-gateways/batches", "/subscriptions/rows", "/audit",
	}
	for _, one := range append(hub.Exchanges("informationType=order"), hub.Exchanges("informationType=row")...) {
		for _, part := range []string{"", "/input", "/output", "/response"} {
			paths = append(paths, "/exchanges/"+one.ID+part)
		}
	}
	for _, one := range hub.Parked() {
		paths = append(paths, "/parked/"+one.ID+"/input")
	}
	answers := map[string]string{}
	for _, path := range paths {
		if reply := hub.Call("GET "+path, ""); reply.Status == http.StatusOK || !strings.HasPrefix(path, "/exchanges/") {
			answers[path] = reply.Body
		}
	}
	return answers
}
