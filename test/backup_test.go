package test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"bitween/internal/secret"
	"bitween/test/rig"
	"bitween/test/servers"
)

// refused runs a command that must fail, and say why.
func refused(t *testing.T, hub *rig.Hub, why string, args ...string) {
	t.Helper()
	output, err := hub.Run(args...)
	require.Error(t, err, output)
	require.Contains(t, output, why)
}

func contentOf(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// storeOf opens a hub's database directly.
func storeOf(t *testing.T, hub *rig.Hub) *sql.DB {
	if hub.Database != "" {
		return rig.OpenPostgres(t, hub.Database).DB
	}
	db, err := sql.Open("sqlite", filepath.Join(hub.Dir, "bitween.db")+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func postgresTool(t *testing.T, name string, args ...string) string {
	dir, err := exec.Command(filepath.Join(servers.Root(), "scripts", "install.sh"), "postgresql").Output()
	require.NoError(t, err)
	output, err := exec.Command(filepath.Join(strings.TrimSpace(string(dir)), name), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestBackupUnderLoadRestores(t *testing.T) {
	t.Parallel()
	const before, during = 200, 1000
	r := relay{subscription: "paused: true"}.prepare(t).start(t)
	r.broker.Publish(r.in, numbered(0, before)...)
	r.hub.AwaitReceived("shop", before)
	restored := newHub(t, "")
	file := filepath.Join(restored.Dir, "bitween.db")
	var load sync.WaitGroup
	load.Go(func() { r.broker.Publish(r.in, numbered(before, before+during)...) })
	if r.hub.Database == "" {
		require.Contains(t, r.hub.CLI("backup", file), "does not hold the secret key")
		files, _ := os.ReadDir(restored.Dir)
		require.Len(t, files, 1)
		info, _ := files[0].Info()
		require.Equal(t, os.FileMode(0o600), info.Mode())
		refused(t, r.hub, "exists", "backup", file)
		refused(t, restored, "restore the .key file", "serve")
		require.NoFileExists(t, file+".key")
		restored.Write("bitween.db.key", contentOf(t, r.hub.Dir, "bitween.db.key"))
	} else {
		refused(t, r.hub, "pg_dump", "backup", file)
		postgresTool(t, "pg_dump", "--format=custom", "--file="+file, r.hub.Database)
		restored.OnPostgres(rig.NewDatabase(t, postgresURL), "restored")
		postgresTool(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname="+restored.Database, file)
	}
	load.Wait()
	r.hub.AwaitReceived("shop", before+during)
	r.hub.Terminate()

	r.hub = restored.Start()
	require.GreaterOrEqual(t, r.hub.Count("kind=document"), before)
	// Sent again, what the backup has is dropped, and what came after it is stored.
	r.broker.Publish(r.in, numbered(0, before+during)...)
	r.hub.CLI("subscription", "resume", "out")
	r.hub.AwaitReceived("shop", before+during)
	require.Zero(t, r.requireEachOnce(t, before+during))
}

func TestWrongPathMakesNoStore(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "")
	for _, location := range []string{"missing.db", hub.Write("empty.db", "")} {
		refused(t, hub, "no Bitween store there", "backup", "copy.db", "--db", location)
		refused(t, hub, "no Bitween store there", "key", "rotate", "--db", location)
	}
	files, _ := os.ReadDir(hub.Dir)
	require.Len(t, files, 1)
	require.Empty(t, contentOf(t, hub.Dir, "empty.db"))
}

func TestEveryCommandLeavesANewerStoreAlone(t *testing.T) {
	t.Parallel()
	hub := startHub(t, `informationTypes: [{name: order}]`)
	hub.Terminate()
	commands := [][]string{{"serve"}, {"account", "recover", "root"}, {"key", "rotate"}, {"key", "reset", "bitween.yaml"}}
	newer := `INSERT INTO schema_versions VALUES (999)`
	state := func() string { return contentOf(t, hub.Dir, "bitween.db") + contentOf(t, hub.Dir, "bitween.db.key") }
	if hub.Database == "" {
		newer += `; PRAGMA journal_mode = delete` // as in a backup
		commands = append(commands, []string{"backup", "copy.db"}, []string{"copy", "bitween.db", "postgres://"})
	} else {
		state = func() string { return portableDump(t, hub.Database) }
		source := newHub(t, "").Start()
		source.Terminate()
		commands = append(commands, []string{"copy", filepath.Join(source.Dir, "bitween.db"), hub.Database})
	}
	_, err := storeOf(t, hub).Exec(newer)
	require.NoError(t, err)
	before := state()
	for _, command := range commands {
		refused(t, hub, "newer Bitween", command...)
		require.True(t, before == state(), "%s changed the store", command)
	}
}

func withToken(rc *receiver, token string) string {
	return fmt.Sprintf(`
informationTypes: [{name: order}]
subscriptions: [{name: out, informationType: order, filter: "true", delivery: {adapter: bitween.http, settings: {url: %q, bearerToken: %q}}}]`, rc.URL, token)
}

func requireDeliversWith(t *testing.T, hub *rig.Hub, rc *receiver, token string) {
	t.Helper()
	before := len(rc.all())
	hub.Post("order", "{}")
	hub.AwaitCount("status=succeeded", before+1)
	require.Equal(t, "Bearer "+token, rc.all()[before].Header.Get("Authorization"))
}

func TestRotatingAKeyFile(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	hub := newHub(t, "").Start()
	hub.Apply(withToken(rc, "s3cret"))
	old := contentOf(t, hub.Dir, "bitween.db.key")
	refused(t, hub, "another Bitween process", "key", "rotate")
	hub.CLI("backup", "before.db")
	hub.Terminate()
	hub.CLI("key", "rotate")
	both := contentOf(t, hub.Dir, "bitween.db.key")
	require.Len(t, strings.Fields(both), 2)

	hub.Write("bitween.db.key", old)
	refused(t, hub, "not the one", "serve")
	hub.Write("bitween.db.key", strings.Fields(both)[0])
	requireDeliversWith(t, hub.Start(), rc, "s3cret")
	require.Contains(t, hub.CLI("audit"), "secret-key")
	hub.Terminate()

	// The old store with the new file is also what a crash before the commit leaves.
	hub.Write("before.db.key", both)
	hub.Env = append(hub.Env, "BITWEEN_DB=before.db")
	hub.Start().Terminate()
	hub.CLI("key", "rotate")
	hub.Start()
}

func TestRotatingTheKeyOfARunningCluster(t *testing.T) {
	database, rc := newDatabase(t), newReceiver(t, nil)
	a, b := newHub(t, "").OnPostgres(database, "a").Start(), newHub(t, "").OnPostgres(database, "b").Start()
	a.Apply(withToken(rc, "s3cret"))
	rig.Await(t, "b having the configuration", http.StatusOK, func() int { return b.Call("GET /subscriptions/out", "").Status })
	refused(t, a, "already uses the first key", "key", "rotate")
	fresh := "BITWEEN_SECRET_KEY=" + secret.NewKey()
	a.Env = append(a.Env, fresh+" "+rig.SecretKey)
	a.CLI("key", "rotate")
	refused(t, a, "already uses the first key", "key", "rotate")

	edit := []string{"apply", filepath.Join(a.Dir, a.Write("edit.yaml", withToken(rc, "changed")))}
	refused(t, b, "restart this node", edit...)
	require.Equal(t, http.StatusConflict, b.Call("POST /data-sources/new/test?node=a", `{"provider":"rabbitmq"}`).Status)
	requireDeliversWith(t, b, rc, "s3cret")
	a.Terminate()
	refused(t, a.Start(), "restart these nodes with the new one: b", edit...)
	requireDeliversWith(t, a, rc, "s3cret")
	b.Terminate()
	refused(t, b, "not the one", "serve")
	a.Terminate()
	b.Env = append(b.Env, fresh)
	b.Start().CLI(edit...)
	requireDeliversWith(t, b, rc, "changed")
}

func TestLostKeyIsReplacedAndMessagesKept(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	hub := startHub(t, "")
	hub.Apply(withToken(rc, "s3cret"))
	hub.CLI("subscription", "pause", "out")
	hub.Post("order", "{}")
	hub.Terminate()
	if hub.Database == "" {
		require.NoError(t, os.Remove(filepath.Join(hub.Dir, "bitween.db.key")))
	} else {
		hub.Env = append(hub.Env, "BITWEEN_SECRET_KEY="+secret.NewKey())
	}
	refused(t, hub, "subscriptions[out]: has secrets", "key", "reset", hub.Write("again.yaml", "informationTypes: []"))
	refused(t, hub, "bearerToken", "key", "reset", hub.Write("again.yaml", withToken(rc, "***")))
	refused(t, hub, "bitween key reset", "serve")
	hub.CLI("key", "reset", hub.Write("again.yaml", withToken(rc, "again")))
	require.Contains(t, hub.Start().CLI("export"), "paused: true")
	hub.CLI("subscription", "resume", "out")
	hub.AwaitCount("status=succeeded", 1)
	requireDeliversWith(t, hub, rc, "again")
}
