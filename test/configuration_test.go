package test

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/secret"
	"bitween/test/rig"
)

func TestFirstStartNeedsNothing(t *testing.T) {
	t.Parallel()
	hub := rig.NewHub(t, binary, "")
	hub.Env = []string{"BITWEEN_LISTEN=127.0.0.1:0"}
	token := regexp.MustCompile(`BITWEEN_TOKEN=(\S+)`).FindStringSubmatch(hub.Start().Log())[1]
	for _, file := range []string{"bitween.db", "bitween.db-wal", "bitween.db.key"} {
		info, err := os.Stat(filepath.Join(hub.Dir, file))
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm(), file)
	}
	output, err := hub.Run("serve")
	require.Error(t, err)
	require.Contains(t, output, "another Bitween process is using it")

	require.Zero(t, hub.Terminate())
	require.NotContains(t, hub.Start().Log(), "BITWEEN_TOKEN")
	for authorization, want := range map[string]int{"Bearer " + token: http.StatusOK, "": http.StatusUnauthorized, "Bearer ": http.StatusUnauthorized, "Bearer x": http.StatusUnauthorized} {
		require.Equal(t, want, hub.Call("GET /exchanges", "", "Authorization", authorization).Status)
	}
	for _, path := range []string{"/healthz", "/readyz", "/openapi.json"} {
		response, err := http.Get(hub.URL + path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode, path)
	}
}

func TestExportAppliesBackWithoutLosingSecrets(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	hub := startHub(t, "")
	hub.Env = append(hub.Env, "TOKEN=s3cret-token")
	hub.Apply(httpConfig(`url: "`+rc.URL+`/a?key=s3cret-key", bearerToken: "${TOKEN}", headers: {X-Key: s3cret-header}`, `map: '"$${kept}"'`))

	exported := hub.CLI("export")
	require.Contains(t, hub.Apply(exported), "No changes")
	edited := strings.Replace(exported, "/a?", "/b?", 1)
	diff := hub.Apply(edited, "--dry-run")
	require.Contains(t, diff, "-        url: "+rc.URL+"/a?key=***\n+        url: "+rc.URL+"/b?key=***\n")
	require.Equal(t, exported, hub.CLI("export"), "a dry run changes nothing")
	hub.Apply(edited)
	hub.CLI("check", "applied.yaml")

	hub.Terminate()
	hub.Start().Post("order", `{}`)
	hub.AwaitCount("status=succeeded", 1)
	request := rc.all()[0]
	require.Equal(t, []string{"/b?key=s3cret-key", "Bearer s3cret-token", "s3cret-header", `"${kept}"`},
		[]string{request.RequestURI, request.Header.Get("Authorization"), request.Header.Get("X-Key"), request.body})

	output, err := hub.Run("apply", hub.Write("moved.yaml", strings.Replace(exported, "127.0.0.1", "localhost", 1)))
	require.Error(t, err)
	require.Regexp(t, `moved.yaml:\d+: subscriptions\[out\].delivery.settings.bearerToken: the host has changed`, output)

	shown := exported + diff + output + hub.Log() + hub.Call("GET /subscriptions", "").Body + hub.Call("GET /subscriptions/out", "").Body
	hub.Terminate()
	var stored []byte
	if hub.Database == "" {
		stored, err = os.ReadFile(filepath.Join(hub.Dir, "bitween.db"))
	} else {
		db, _ := sql.Open("pgx", hub.Database)
		defer db.Close()
		err = db.QueryRow(`SELECT string_agg(definition || coalesce(encode(sealed, 'escape'), ''), '') FROM resources`).Scan(&stored)
	}
	require.NoError(t, err)
	require.Contains(t, string(stored), "bearerToken")
	require.NotContains(t, shown+string(stored), "s3cret")

	hub.Env = append(hub.Env, "BITWEEN_SECRET_KEY="+secret.NewKey())
	output, err = hub.Run("serve")
	require.Error(t, err)
	require.Contains(t, output, "set BITWEEN_SECRET_KEY to that key")
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `informationTypes: [{name: order}, {name: spare}]`)
	before := hub.CLI("export")
	output, err := hub.Run("apply", hub.Write("bad.yaml", `informationTypes:
  - name: invoice
subscriptions:
  - name: out
    informationType: ordr
`))
	require.Error(t, err)
	require.Equal(t, `bad.yaml:5: subscriptions[out].informationType: there is no information type named "ordr"; did you mean "order"?`+"\n", output)
	require.Equal(t, before, hub.CLI("export"))
	require.Equal(t, "delete informationTypes[spare]\nApplied 1 change.\n", hub.Apply(`informationTypes: [{name: order}]`, "--prune"))
}

func TestResourcesThroughTheAPI(t *testing.T) {
	t.Parallel()
	r := relay{}.prepare(t).start(t)
	hub := r.hub
	created := hub.Call("PUT /information-types/invoice", `{}`)
	require.Equal(t, http.StatusCreated, created.Status)
	require.JSONEq(t, `{"name":"invoice","format":"json","retention":"30d"}`, created.Body)
	version := created.Header.Get("ETag")
	require.Equal(t, http.StatusOK, hub.Call("PUT /information-types/invoice", `{"format":"text"}`, "If-Match", version).Status)
	require.Equal(t, http.StatusPreconditionFailed, hub.Call("PUT /information-types/invoice", `{}`, "If-Match", version).Status)

	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"PUT /information-types/x", `{"fromat":"json"}`, 422, `did you mean \"format\"`},
		{"PUT /information-types/x", `{"name":"y"}`, 422, "differs"},
		{"PUT /information-types/x", `{`, 400, "not JSON"},
		{"PUT /bus-gateways/in", `{"informationType":"invoice"}`, 422, "cannot change"},
		{"DELETE /data-sources/shop", "", 409, "busGateways[in].dataSource"},
		{"DELETE /data-sources/none", "", 404, "does not exist"},
		{"DELETE /information-types/invoice", "", 204, ""},
		{"PUT /bus-gateways/in", `{"informationType":"order"}`, 200, `"in"`}, // onto the internal bus
	} {
		reply := hub.Call(c.route, c.body)
		require.Equal(t, c.status, reply.Status, c.route)
		require.Contains(t, reply.Body, c.says)
	}

	statuses := make([]int, 2)
	var both sync.WaitGroup
	for i, name := range []string{"a", "b"} {
		both.Go(func() {
			statuses[i] = hub.Call("PUT /bus-gateways/"+name, `{"informationType":"order","dataSource":"shop","endpoint":"`+r.in+`"}`).Status
		})
	}
	both.Wait()
	require.ElementsMatch(t, []int{201, 422}, statuses, "one endpoint has one gateway")
}
