package test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"bitween/internal/api"
	"bitween/test/rig"
)

const goodPassword = "a long password"

// visitor keeps cookies as a browser does, and follows no redirect.
type visitor struct {
	t      *testing.T
	hub    *rig.Hub
	client *http.Client
}

func visit(t *testing.T, hub *rig.Hub) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{t, hub, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (v visitor) call(route, body string, headers ...string) rig.Reply {
	v.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, v.hub.URL+path, strings.NewReader(body))
	require.NoError(v.t, err)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return rig.Reply{Status: response.StatusCode, Header: response.Header, Body: string(answer)}
}

func (v visitor) expect(status int, route, body string, headers ...string) rig.Reply {
	v.t.Helper()
	reply := v.call(route, body, headers...)
	require.Equal(v.t, status, reply.Status, "%s: %s", route, reply.Body)
	return reply
}

// who is "NAME ROLE", or empty.
func (v visitor) who() string {
	var session api.Session
	require.NoError(v.t, json.Unmarshal([]byte(v.expect(200, "GET /auth/session", "").Body), &session))
	if session.Account == nil {
		return ""
	}
	return session.Account.Name + " " + string(session.Account.Role)
}

func credentials(name, password string) string {
	return fmt.Sprintf(`{"name":%q,"password":%q}`, name, password)
}

func logIn(t *testing.T, hub *rig.Hub, name string) visitor {
	v := visit(t, hub)
	v.expect(200, "POST /auth/login", credentials(name, goodPassword))
	return v
}

// logInAs makes an account named for its role.
func logInAs(t *testing.T, hub *rig.Hub, role string) visitor {
	rig.Fetch[api.Account](hub, "PUT /accounts/"+role, fmt.Sprintf(`{"role":%q,"password":%q}`, role, goodPassword))
	return logIn(t, hub, role)
}

var setupLink = regexp.MustCompile(`/setup#(\w+)`)

func setupBody(printed, name string) string {
	return fmt.Sprintf(`{"token":%q,"name":%q,"password":%q}`, setupLink.FindStringSubmatch(printed)[1], name, goodPassword)
}

// expireAll stands in for waiting until the rows of a table have expired.
func expireAll(t *testing.T, hub *rig.Hub, table string) {
	driver, location := "pgx", hub.Database
	if location == "" {
		driver, location = "sqlite", filepath.Join(hub.Dir, "bitween.db")+"?_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open(driver, location)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE ` + table + ` SET expires_at = 1`)
	require.NoError(t, err)
}

func auditTrail(hub *rig.Hub) (lines []string, entries []api.AuditEntry) {
	entries = rig.Fetch[api.List[api.AuditEntry]](hub, "GET /audit", "").Items
	slices.Reverse(entries)
	for _, entry := range entries {
		lines = append(lines, entry.Actor+" "+entry.Action+" "+entry.Target)
	}
	return lines, entries
}

// expectedRole restates the manual, so that a call cannot be opened up unnoticed.
func expectedRole(route string) string {
	for _, rule := range [][2]string{
		{`^GET /(accounts|tokens)$`, "administrator"},
		{`^GET .*/discover$|^POST (/try|/jobs|.*/(retry|replay|cancel|dismiss|start|send|pause|resume|enable|disable|test|run))$`, "operator"},
		{`^GET |^POST (/me/password|/retry-policies/{name}/preview)$`, "viewer"},
	} {
		if regexp.MustCompile(rule[0]).MatchString(route) {
			return rule[1]
		}
	}
	return "administrator"
}

func TestAccessToEveryRouteIsByRole(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "")
	roles, nobody := []string{"viewer", "operator", "administrator"}, visit(t, hub)
	var people []visitor
	var bearers []string
	for _, role := range roles {
		people = append(people, logInAs(t, hub, role))
		bearers = append(bearers, "Bearer "+strings.TrimSpace(hub.CLI("token", "create", role, "--role", role)))
	}
	var document struct {
		Paths map[string]map[string]struct {
			Role string `json:"x-role"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(nobody.expect(200, "GET /openapi.json", "").Body), &document))
	require.Greater(t, len(document.Paths), 50)
	var open []string
	for path, operations := range document.Paths {
		for method, operation := range operations {
			method = strings.ToUpper(method)
			route := method + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "absent")
			if strings.HasPrefix(path, "/auth/") {
				open = append(open, route)
				continue
			}
			nobody.expect(401, route, "")
			needed := len(roles) // no role opens a partner's call
			if rest, ours := strings.CutPrefix(path, api.Prefix); ours {
				require.Equal(t, expectedRole(method+" "+rest), operation.Role, route)
				needed = slices.Index(roles, operation.Role)
			}
			for rank, role := range roles {
				for _, reply := range []rig.Reply{people[rank].call(route, ""), nobody.call(route, "", "Authorization", bearers[rank])} {
					switch {
					case needed == len(roles):
						require.Equal(t, 401, reply.Status, "%s as %s", route, role)
					case rank < needed:
						require.Equal(t, 403, reply.Status, "%s as %s", route, role)
						require.Contains(t, reply.Body, "needs the "+operation.Role+" role")
					default:
						require.NotContains(t, []int{401, 403, 500, 503}, reply.Status, "%s as %s: %s", route, role, reply.Body)
					}
				}
			}
			if method != http.MethodGet && needed < len(roles) {
				require.Contains(t, people[2].expect(403, route, "", "Sec-Fetch-Site", "same-site").Body, "another site")
			}
		}
	}
	require.ElementsMatch(t, []string{"GET /auth/session", "POST /auth/setup", "POST /auth/login", "POST /auth/logout"}, open)

	for route, draft := range map[string]string{
		"POST /api/v1/data-sources/shop/test": `{"provider":"none"}`,
		"POST /api/v1/try":                    `{"input":"{}","configuration":{"informationTypes":[{"name":"order","format":"none"}]}}`,
	} {
		people[1].expect(403, route, draft)
		people[2].expect(422, route, draft)
	}
}

func TestAccountLinksWorkOnce(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "")
	first, other := visit(t, hub), visit(t, hub)
	require.Contains(t, hub.Log(), hub.URL+"/setup#")
	require.Contains(t, first.expect(200, "GET /auth/session", "").Body, `"needsSetup":true`)
	first.expect(401, "POST /auth/setup", setupBody("/setup#wrong", "root"))
	first.expect(422, "POST /auth/setup", setupBody(hub.Log(), "token:admin"))
	first.expect(422, "POST /auth/setup", strings.Replace(setupBody(hub.Log(), "root"), goodPassword, "short", 1))
	require.Regexp(t, `; HttpOnly; SameSite=Lax$`, first.expect(200, "POST /auth/setup", setupBody(hub.Log(), "Root")).Header.Get("Set-Cookie"))
	require.Equal(t, "root administrator", first.who())
	other.expect(401, "POST /auth/setup", setupBody(hub.Log(), "second"))
	first.expect(409, "DELETE /api/v1/accounts/root", "")
	first.expect(409, "PUT /api/v1/accounts/root", `{"role":"viewer"}`)

	expired := hub.CLI("account", "recover", "root")
	expireAll(t, hub, "setup_links")
	other.expect(401, "POST /auth/setup", setupBody(expired, "root"))
	link := hub.CLI("account", "recover", "root")
	other.expect(422, "POST /auth/setup", setupBody(link, "second"))
	other.expect(200, "POST /auth/setup", setupBody(link, "root"))
	first.expect(401, "POST /auth/setup", setupBody(link, "root"))
	require.Empty(t, first.who())
	require.Equal(t, "root administrator", other.who())

	hub.Terminate()
	require.NotContains(t, hub.Start().Log(), "/setup#")
	require.Equal(t, "root administrator", other.who())
	expireAll(t, hub, "sessions")
	rig.Await(t, "the expired session", "", other.who)

	output, err := hub.Run("account", "recover", "root", "--db", "absent.db")
	require.Error(t, err)
	require.Contains(t, output, "give the hub's --db")
	require.NoFileExists(t, filepath.Join(hub.Dir, "absent.db"))
}

func TestAccountChangesReachEveryNode(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "")
	other := hub
	if hub.Database != "" {
		other = newHub(t, "").OnPostgres(hub.Database, "other").Start()
	}
	visit(t, other).expect(200, "POST /auth/setup", setupBody(hub.Log(), "root"))
	set := exec.Command(binary, "account", "set", "staff", "--role", "operator", "--password", "--url", hub.URL, "--token", rig.Token)
	set.Stdin = strings.NewReader(goodPassword + "\r\n")
	require.NoError(t, set.Run())
	here, there := logIn(t, hub, "staff"), logIn(t, other, "STAFF")
	require.Equal(t, "staff operator", there.who())
	hub.CLI("account", "set", "staff", "--role", "viewer")
	require.Equal(t, "staff viewer", there.who())
	require.Regexp(t, `staff +viewer +password +\d`, hub.CLI("account", "list"))

	here.expect(422, "POST /api/v1/me/password", `{"current":"wrong","password":"another password"}`)
	here.expect(204, "POST /api/v1/me/password", `{"current":"`+goodPassword+`","password":"another password"}`)
	require.Equal(t, []string{"staff viewer", ""}, []string{here.who(), there.who()})
	there.expect(401, "POST /auth/login", credentials("staff", goodPassword))
	cookie, _, _ := strings.Cut(there.expect(200, "POST /auth/login", credentials("staff", "another password")).Header.Get("Set-Cookie"), ";")
	visit(t, hub).expect(200, "GET /api/v1/nodes", "", "Cookie", cookie)
	there.expect(204, "POST /auth/logout", "")
	visit(t, hub).expect(401, "GET /api/v1/nodes", "", "Cookie", cookie)
	hub.CLI("account", "delete", "staff")
	require.Equal(t, 422, hub.Call("PUT /accounts/staff", `{"role":"viewer"}`).Status)
	hub.CLI("account", "set", "STAFF@example.com", "--role", "viewer")
	require.Empty(t, here.who())

	status := func(token api.Token) int {
		return other.Call("GET /nodes", "", "Authorization", "Bearer "+token.Token).Status
	}
	const asked = `{"name":"ci","role":"viewer","expiresIn":"1d"}`
	revoked, expired := rig.Fetch[api.Token](hub, "POST /tokens", asked), rig.Fetch[api.Token](hub, "POST /tokens", asked)
	require.NotContains(t, hub.CLI("token", "list", "--json"), revoked.Token)
	require.Equal(t, 200, status(revoked))
	hub.CLI("token", "revoke", revoked.ID)
	require.Equal(t, []int{401, 200}, []int{status(revoked), status(expired)})
	expireAll(t, hub, "tokens")
	rig.Await(t, "the expired token", 401, func() int { return status(expired) })
	require.Equal(t, 422, hub.Call("POST /tokens", strings.Replace(asked, "1d", "0s", 1)).Status)
	require.Equal(t, 422, hub.Call("POST /tokens", strings.Replace(asked, "ci", "admin", 1)).Status)
}

func TestAccountLoginsAreGuarded(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "", "--public-url", "https://bitween.example/", "--behind-proxy")
	require.Contains(t, hub.Log(), "https://bitween.example/setup#")
	rig.Fetch[api.Account](hub, "PUT /accounts/root", `{"role":"administrator","password":"`+goodPassword+`"}`)
	v, right := visit(t, hub), credentials("root", goodPassword)
	v.expect(401, "POST /auth/setup", setupBody(hub.Log(), "late"))
	v.expect(403, "POST /auth/login", right, "Origin", "https://elsewhere.example")
	require.Contains(t, v.expect(200, "POST /auth/login", right, "Origin", "https://bitween.example").Header.Get("Set-Cookie"), "; Secure")

	for n := range 5 {
		known := v.expect(401, "POST /auth/login", credentials("root", "wrong"), "X-Forwarded-For", fmt.Sprint("192.0.2.", n))
		require.Equal(t, known.Body, v.expect(401, "POST /auth/login", credentials("absent", "wrong")).Body)
	}
	require.NotEmpty(t, v.expect(429, "POST /auth/login", right).Header.Get("Retry-After"))
	v.expect(429, "POST /auth/login", credentials("absent", "wrong"))
	require.Contains(t, hub.Log(), "address=192.0.2.4")
}

func TestAuditSaysWhoDidWhatWithoutSecrets(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ int, w http.ResponseWriter, _ received) { w.WriteHeader(http.StatusBadRequest) })
	config := func(path, token string) string {
		return fmt.Sprintf(`{informationTypes: [{name: order}], partners: [{name: acme}], subscriptions: [{name: out, informationType: order, filter: "true",
  delivery: {adapter: bitween.http, settings: {url: %q, bearerToken: %s}}}]}`, rc.URL+path, token)
	}
	hub := startHub(t, config("/a", "s3cret-1"), "--node", "only")
	operator := logInAs(t, hub, "operator")
	hub.Apply(config("/b", "s3cret-2"), "--dry-run")
	hub.Apply(config("/b", "s3cret-2"))
	hub.Apply(config("/b", "s3cret-3"))
	hub.Post("order", `{"card":"s3cret"}`)
	rejected := hub.AwaitFirst("status=rejected").ID
	operator.expect(202, "POST /api/v1/exchanges/"+rejected+"/retry", `{"card":"s3cret-edited"}`)
	operator.expect(404, "POST /api/v1/exchanges/absent/retry", "")
	operator.expect(403, "DELETE /api/v1/subscriptions/out", "")
	operator.expect(200, "POST /api/v1/subscriptions/out/pause", "")
	operator.expect(200, "POST /api/v1/nodes/only/enable", "")
	job := rig.Fetch[api.Job](hub, "POST /jobs?action=dismiss&status=rejected", "")
	operator.expect(200, "POST /api/v1/jobs/"+job.ID+"/start", "")
	key := rig.Fetch[api.PartnerKey](hub, "POST /partners/acme/keys", "")
	token := rig.Fetch[api.Token](hub, "POST /tokens", `{"name":"ci","role":"administrator","expiresIn":"1h"}`)
	require.Equal(t, 204, hub.Call("DELETE /partners/acme/keys/"+key.ID, "", "Authorization", "Bearer "+token.Token).Status)

	lines, entries := auditTrail(hub)
	require.ElementsMatch(t, []string{"serve:config create information-types/order", "serve:config create partners/acme", "serve:config create subscriptions/out"}, lines[:3])
	require.Equal(t, []string{
		"token:admin create accounts/operator",
		"token:admin update subscriptions/out",
		"token:admin update subscriptions/out",
		"operator retry exchanges/" + rejected,
		"operator pause subscriptions/out",
		"operator enable nodes/only",
		"operator start jobs/" + job.ID,
		"token:admin create partners/acme/keys/" + key.ID,
		"token:admin create tokens/" + token.ID,
		"token:ci delete partners/acme/keys/" + key.ID,
	}, lines[3:])
	require.Contains(t, entries[4].Before, rc.URL+"/a")
	require.Contains(t, entries[4].After, rc.URL+"/b")
	require.Contains(t, entries[5].After, "a hidden secret changed")
	require.Contains(t, entries[6].After, "edited: true")
	require.Contains(t, entries[9].After, "status=rejected")
	for _, secret := range []string{"s3cret", goodPassword, "argon2", key.Key, token.Token} {
		require.NotContains(t, hub.CLI("audit", "--json"), secret)
	}
	require.Regexp(t, `operator +pause +subscriptions/out`, hub.CLI("audit"))
}
