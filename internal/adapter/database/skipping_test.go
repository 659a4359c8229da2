package database

import (
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
)

func futureRowDoesNotMoveTheCursor(s server) {
	s.Exec(`CREATE TABLE t (id INT, changed ` + s.either("TIMESTAMPTZ", "DATETIME") + `)`)
	s.Exec(`INSERT INTO t VALUES (1, '2020-01-01 00:00:00+00:00'), (2, ` + s.either(`'infinity'`, `'9999-12-31'`) + `)`)
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t", Cursor: "changed", Key: []string{"id"}, Lateness: often}, nil)
	p.take(2)
	for !strings.Contains(string(p.bookmark), "settled") {
		p.next()
	}
	require.Contains(s, string(p.bookmark), `"settled":["2020-01-01T00:00:00`)
	s.Exec(`INSERT INTO t VALUES (3, '2020-01-02 00:00:00+00:00')`)
	require.Contains(s, p.ids(1)[0], "2020-01-02")
}

func timeWithoutZoneOutlastsAChangeOfTheClocks(s server) {
	s.Exec(`CREATE TABLE t (id INT, changed ` + s.either("TIMESTAMP", "DATETIME") + `)`)
	s.Exec(`INSERT INTO t VALUES (1, '2020-10-25 02:59:00')`)
	consumer, err := s.connect().Consume(s.Context(), adapter.Endpoint{Poll: &adapter.Poll{Query: "SELECT * FROM t", Cursor: "changed", Key: []string{"id"}}})
	require.NoError(s, err)
	p := consumer.(*poller)
	p.accept = func(...adapter.Incoming) {}
	_, err = p.takeNew(s.Context())
	require.NoError(s, err)
	require.Greater(s, time.Until(p.cursor.candidate.due), time.Hour)
}

func idsThatBeginAgainAreReported(s server) {
	s.Exec(`CREATE TABLE t (id INT)`)
	s.Exec(`INSERT INTO t VALUES (7)`)
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t", Cursor: "id", Lateness: often}, nil)
	p.take(1)
	p.settleAt("7")
	s.Exec(`TRUNCATE t`)
	s.Exec(`INSERT INTO t VALUES (1)`)
	require.Contains(s, p.next().Advice, "highest id is 1, but the cursor is at 7")
}

// The two lines of one order stand on either side of a page's end.
func markingSparesRowsThatWereNotRead(s server) {
	s.Exec(`CREATE TABLE t (id INT, line INT)`)
	s.Exec(`INSERT INTO t VALUES (1, 1), (2, 1), (3, 1), (4, 1), (4, 2)`)
	for _, key := range [][]string{nil, {"id", "line"}} {
		err := s.markInSmallPages(adapter.Poll{Query: "SELECT * FROM t", MarkDone: "DELETE FROM t WHERE id = :id", Key: key})
		require.Equal(s, 2, s.Count("t"))
		require.ErrorContains(s, err, "two rows")
		s.Exec(`INSERT INTO t VALUES (1, 1), (2, 1), (3, 1)`)
	}
}

// In the key's order, the two lines of order 1 are pages apart.
func markingSparesRowsOnLaterPages(s server) {
	s.Exec(`CREATE TABLE t (n INT, id INT, shop VARCHAR(9))`)
	s.Exec(`INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'a'), (3, 2, 'b'), (4, 4, 'a'), (5, 5, 'a'), (6, 6, NULL), (7, 1, 'a')`)
	poll := adapter.Poll{Query: "SELECT * FROM t", MarkDone: "DELETE FROM t WHERE id = :ID AND coalesce(shop, '') = coalesce(:shop, '')", Key: []string{"n"}}
	require.ErrorContains(s, s.markInSmallPages(poll), "two rows have the same id and shop, 1/a")
	require.Equal(s, 7, s.Count("t"))

	s.Exec(`UPDATE t SET id = 6, shop = NULL WHERE n IN (1, 7)`)
	require.ErrorContains(s, s.markInSmallPages(poll), "two rows")
	require.Equal(s, 7, s.Count("t"))

	s.Exec(`UPDATE t SET id = n WHERE shop IS NULL`)
	require.NoError(s, s.markInSmallPages(poll))
	require.Zero(s, s.Count("t"))
}

// markInSmallPages polls once, and marks each row as soon as it is passed on.
func (s server) markInSmallPages(poll adapter.Poll) error {
	consumer, err := s.connect().Consume(s.Context(), adapter.Endpoint{Poll: &poll})
	require.NoError(s, err)
	p := consumer.(*poller)
	p.size, p.accept = smallestPage, func(rows ...adapter.Incoming) {
		for _, row := range rows {
			require.NoError(s, p.Ack(s.Context(), []adapter.Receipt{row.Receipt}))
		}
	}
	_, err = p.takeNew(s.Context())
	return err
}

func longDecimalsMarkOnlyTheirRow(s server) {
	s.Exec(`CREATE TABLE t (id DECIMAL(30), stored_here INT)`)
	s.Exec(`INSERT INTO t VALUES (100000000000000000000001, 1), (100000000000000000000002, 0), (100000000000000000000003, 1)`)
	p := s.poll(adapter.Poll{Query: "SELECT id FROM t WHERE stored_here = 1", MarkDone: "DELETE FROM t WHERE id IN (:id)"}, nil)
	rows := p.take(2)
	require.NoError(s, p.Ack(s.Context(), []adapter.Receipt{rows[0].Receipt, rows[1].Receipt}))
	require.Equal(s, 1, s.Count("t"))
}

func markingTellsLookalikesApart(s server) {
	s.Exec(`CREATE TABLE t (code VARCHAR(9), n ` + s.either("NUMERIC", "BIGINT UNSIGNED") + `, due INT)`)
	s.Exec(`INSERT INTO t VALUES ('007', 1, 1), ('07', 1, 0), ('7', 18446744073709551615, 1), ('7', 18446744073709551614, 0), ('8', 2, 1)`)
	p := s.poll(adapter.Poll{Query: "SELECT code, n FROM t WHERE due = 1", MarkDone: "DELETE FROM t WHERE code = :code AND n = :n"}, nil)
	rows := p.take(3)
	require.NoError(s, p.Ack(s.Context(), []adapter.Receipt{rows[0].Receipt, rows[1].Receipt, rows[2].Receipt}))
	require.Equal(s, []int{0, 2}, []int{s.Count("t WHERE due = 1"), s.Count("t WHERE due = 0")})
}
