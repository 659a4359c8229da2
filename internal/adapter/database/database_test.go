package database

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/adapter/adaptertest"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/spec"
	"bitween/test/rig"
	"bitween/test/servers"
)

// server is a real one, with a database for one test.
type server struct {
	*testing.T
	provider adapter.Provider
	rig.SQL
}

func TestOnRealServers(t *testing.T) {
	for name, provider := range map[string]adapter.Provider{"postgres": Postgres, "mysql": MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newDatabase := rig.StartSQL(t, name)
			for title, test := range map[string]func(server){
				"conformance": conforms, "types": typesAreExact, "parameters": parametersStayValues, "failures": failuresHaveTheirKind, "test": testNamesTheCause, "tls": tlsIsVerified,
				"ties": tiesSpanPages, "late": lateCommitIsTaken, "restart": bookmarkResumes, "shuffled": shuffledCommitsAreEachTakenOnce, "marking": oneRowDoesNotStopMarking,
				"future": futureRowDoesNotMoveTheCursor, "clocks": timeWithoutZoneOutlastsAChangeOfTheClocks, "emptied": idsThatBeginAgainAreReported,
				"unread": markingSparesRowsThatWereNotRead, "apart": markingSparesRowsOnLaterPages, "decimals": longDecimalsMarkOnlyTheirRow, "lookalikes": markingTellsLookalikesApart,
			} {
				t.Run(title, func(t *testing.T) {
					t.Parallel()
					test(server{t, provider, newDatabase(t)})
				})
			}
		})
	}
}

func (s server) either(onPostgres, onMySQL string) string {
	if strings.HasPrefix(s.URL, "postgres") {
		return onPostgres
	}
	return onMySQL
}

func (s server) source(settings map[string]any) adapter.Source {
	source := s.provider.NewSettings()
	if settings == nil {
		settings = map[string]any{"url": s.URL}
	}
	require.Empty(s, spec.Decode(settings, source))
	return source
}

func (s server) connect() adapter.Connection {
	connection, err := s.source(nil).Connect(s.Context(), adapter.ConnectOptions{Budget: adapter.NewBudget(1<<30, 1<<30)})
	require.NoError(s, err)
	s.Cleanup(connection.Close)
	return connection
}

func (s server) send(statement string, parameters map[string]any, body string) adapter.Result {
	destination, message := Delivery.NewSettings(), exchange.Message{MessageID: "m", Body: []byte(body)}
	require.Empty(s, spec.Decode(map[string]any{"statement": statement, "parameters": parameters}, destination))
	scope := expr.NewScope(&exchange.Document{Message: message}, expr.NewDecoder(format.Reading{}.Reader()))
	return destination.Send(s.Context(), s.connect(), []adapter.Outgoing{{Message: message, Scope: scope}})[0]
}

func conforms(s server) {
	address, _ := url.Parse(s.URL)
	secret, _ := address.User.Password()
	sendTo := func(table string) map[string]any {
		return map[string]any{
			"statement":  "INSERT INTO " + table + " (id, body, rest) VALUES (:id, :body, :rest)",
			"parameters": map[string]any{"id": "$exchange.messageId", "body": ".", "rest": "{CorrelationID: $exchange.correlationId, contentType: $exchange.contentType, headers: ($headers | map_values(tostring))}"},
		}
	}
	adaptertest.Run(s.T, adaptertest.Broker{
		Provider: s.provider, Delivery: Delivery, Address: address.Host, Secret: secret,
		Settings: func(host string) map[string]any {
			return map[string]any{"url": strings.Replace(s.URL, address.Host, host, 1)}
		},
		NewEndpoint: func(*testing.T) (string, map[string]any) {
			table := s.either("public.", "") + strings.ToLower(strings.ReplaceAll(rig.UniqueName("t"), "-", "_"))
			s.Exec("CREATE TABLE " + table + " (n SERIAL, id TEXT, body " + s.either("TEXT", "LONGTEXT") + " CHECK (body <> 'untakeable'), rest JSON)")
			return table, sendTo(table)
		},
		Missing: "absent", SendToMissing: sendTo("absent"), Untakeable: []byte("untakeable"),
		Poll: func(table string) *adapter.Poll {
			return &adapter.Poll{Query: "SELECT * FROM " + table, MarkDone: "DELETE FROM " + table + " WHERE n = :n", Every: often}
		},
		Unpack: func(incoming *adapter.Incoming) {
			var row struct {
				ID, Body string
				Rest     exchange.Message
			}
			require.NoError(s, json.Unmarshal(incoming.Body, &row))
			incoming.Message = row.Rest
			incoming.MessageID, incoming.Body = row.ID, []byte(row.Body)
		},
		Capabilities: adaptertest.Capabilities{KeepsOrder: true, CarriesID: true, TextHeaders: true},
	})
}

func typesAreExact(s server) {
	s.Exec(`CREATE TABLE t (id BIGINT, price DECIMAL(30,10), f FLOAT4, note VARCHAR(20), nothing INT, day DATE, doc JSON, ` +
		s.either(`wall TIMESTAMP, moment TIMESTAMPTZ, raw BYTEA, big NUMERIC)`, `wall DATETIME(6), moment TIMESTAMP(6), raw BLOB, big BIGINT UNSIGNED)`))
	s.Exec(`INSERT INTO t VALUES (9007199254740993, 12345678901234567890.1000000001, 0.1, 'Zoë "🍵"', NULL, '2027-01-02', '[9007199254740993]',
		'2027-01-02 03:04:05.000006', '2027-01-02 03:04:05.5+02:00', ` + s.either(`'\x00ff'`, `x'00ff'`) + `, 18446744073709551615)`)
	const want = `{"id":9007199254740993,"price":12345678901234567890.1000000001,"f":0.1,"note":"Zoë \"🍵\"","nothing":null,"day":"2027-01-02","doc":[9007199254740993],` +
		`"wall":"2027-01-02T03:04:05.000006","moment":"2027-01-02T01:04:05.5Z","raw":"AP8=","big":18446744073709551615}`
	// Every type that may be a key must find its row again.
	marking := "DELETE FROM t WHERE id = :id AND price = :price AND note = :note AND day = :day AND wall = :wall AND moment = :moment AND raw = :raw AND big = :big"
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t; -- all", MarkDone: marking}, nil)
	row := p.take(1)[0]
	require.Equal(s, want, string(row.Body))
	require.Equal(s, `{"messageId":"m","count":1,"rows":[`+want+`]}`, string(s.send("SELECT * FROM t WHERE id = :id", nil, want).Response.Body))
	require.Equal(s, `{"messageId":"m","count":0,"rows":[]}`, string(s.send("SELECT * FROM t WHERE id = :id", nil, `{"id":9007199254740992}`).Response.Body))
	require.NoError(s, p.Ack(s.Context(), []adapter.Receipt{row.Receipt}))
	require.Zero(s, s.Count("t"))
}

func parametersStayValues(s server) {
	s.Exec(`CREATE TABLE t (name VARCHAR(99), total DECIMAL(30,2), paid BOOLEAN, items JSON, note TEXT, fixed TEXT)`)
	const name = `x'); DROP TABLE t; -- \ :total ? $1`
	body, _ := json.Marshal(map[string]any{"customer": name, "total": json.Number("12345678901234567890.15"), "paid": true, "items": []int{1}, "note": nil})
	result := s.send("INSERT INTO t VALUES (:name, :total, :paid, :items, :note, ':name') /* :other */", map[string]any{"name": ".customer"}, string(body))
	require.NoError(s, result.Err)
	require.JSONEq(s, `{"messageId":"m","count":1}`, string(result.Response.Body))
	var got [4]string
	var paid bool
	var note sql.NullString
	require.NoError(s, s.DB.QueryRow("SELECT * FROM t").Scan(&got[0], &got[1], &paid, &got[2], &note, &got[3]))
	require.Equal(s, []any{[4]string{name, "12345678901234567890.15", "[1]", ":name"}, true, false}, []any{got, paid, note.Valid})
}

func failuresHaveTheirKind(s server) {
	s.Exec(`CREATE TABLE t (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id))`)
	s.Exec(`INSERT INTO t VALUES (1, NULL)`)
	for body, want := range map[string]exchange.FailureKind{
		`{"id":1,"parent":null}`: exchange.Unacceptable, `{"id":"two","parent":null}`: exchange.Unacceptable, `{"id":null,"parent":null}`: exchange.Unacceptable,
		`{"id":2,"parent":7}`: exchange.Refused, `{"id":2}`: exchange.BadExpression,
	} {
		err := s.send("INSERT INTO t VALUES (:id, :parent)", nil, body).Err
		require.Equal(s, want, exchange.AsFailure(err, "").Kind, "%s: %v", body, err)
	}
	require.Equal(s, exchange.Misconfigured, exchange.AsFailure(s.send("INSERT INTO", nil, "{}").Err, "").Kind)
}

func testNamesTheCause(s server) {
	s.Exec(`CREATE TABLE t (id INT, n INT, changed DATE, f FLOAT)`)
	s.Exec(`INSERT INTO t VALUES (1, 1, NULL, 0), (2, 1, '2027-01-02', 0)`)
	for want, poll := range map[string]adapter.Poll{
		`ok its query runs`: {Cursor: "ID"},
		`ok its query`:      {MarkDone: "DELETE FROM t WHERE id IN (:id)"},
		`failed cursor: the query gives no column`:  {Cursor: "idd"},
		`failed key: several rows may have one`:     {Cursor: "changed"},
		`failed key: two rows are both 1`:           {Cursor: "n"},
		`failed f cannot be a cursor`:               {Cursor: "f", Key: []string{"id"}},
		`failed markDone: `:                         {MarkDone: "UPDATE t SET sent = 1 WHERE id = :id"},
		`warning some rows are not taken, because `: {Cursor: "changed", Key: []string{"id"}},
	} {
		poll.Query = "SELECT * FROM t"
		check := s.source(nil).Test(s.Context(), []adapter.Endpoint{{Name: "s", Poll: &poll}})[1]
		require.Contains(s, fmt.Sprint(check.Status, " ", check.Message), want)
	}
	require.Equal(s, 2, s.Count("t"))
}

func tlsIsVerified(s server) {
	status := func(settings map[string]any) adapter.CheckStatus {
		settings["url"] = s.URL
		return s.source(settings).Test(s.Context(), nil)[0].Status
	}
	require.Equal(s, adapter.OK, status(map[string]any{"tls": map[string]any{"caFile": s.CAFile}}))
	require.Equal(s, adapter.Failed, status(map[string]any{"tls": map[string]any{"caFile": s.CAFile, "serverName": "other"}}))
	require.Equal(s, adapter.Failed, status(map[string]any{"tls": map[string]any{}}))
	require.Equal(s, adapter.Failed, status(map[string]any{"username": "nobody", "password": servers.MySQLPassword}))
}
