package database

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/spec"
	"bitween/test/rig"
)

const often = spec.Duration(10 * time.Millisecond)

// polling is a consumer whose Receive is running.
type polling struct {
	*poller
	s       server
	arrived chan adapter.Incoming
	// bookmark is the last that take has seen.
	bookmark []byte
	stop     func()
}

func (s server) poll(poll adapter.Poll, bookmark []byte) *polling {
	poll.Every = often
	require.Empty(s, s.source(nil).(adapter.Polled).CheckPoll(&poll))
	consumer, err := s.connect().Consume(s.Context(), adapter.Endpoint{Poll: &poll, Bookmark: bookmark})
	require.NoError(s, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	p := &polling{poller: consumer.(*poller), s: s, arrived: make(chan adapter.Incoming, 100_000)}
	p.stop = sync.OnceFunc(func() { cancel(); require.NoError(s, <-ended) })
	s.Cleanup(p.stop)
	go func() {
		ended <- p.Receive(ctx, func(rows ...adapter.Incoming) {
			for _, row := range rows {
				p.arrived <- row
			}
		})
	}()
	return p
}

func (p *polling) next() adapter.Incoming {
	select {
	case row := <-p.arrived:
		if row.Bookmark != nil {
			p.bookmark = row.Bookmark
		}
		return row
	case <-time.After(time.Minute):
		p.s.Fatal("nothing more arrived")
		return adapter.Incoming{}
	}
}

func (p *polling) take(count int) (rows []adapter.Incoming) {
	for len(rows) < count {
		if row := p.next(); !row.OnlyBookmark {
			rows = append(rows, row)
		}
	}
	return rows
}

func (p *polling) ids(count int) (ids []string) {
	for _, row := range p.take(count) {
		ids = append(ids, row.MessageID)
	}
	return ids
}

// settleAt also shows that no row came a second time on the way.
func (p *polling) settleAt(value string) {
	for !strings.Contains(string(p.bookmark), `"settled":["`+value+`"]`) {
		row := p.next()
		require.True(p.s, row.OnlyBookmark, row.MessageID)
	}
}

func (s server) begin(statement string) *sql.Tx {
	tx, err := s.DB.Begin()
	require.NoError(s, err)
	s.Cleanup(func() { _ = tx.Rollback() })
	_, err = tx.Exec(statement)
	require.NoError(s, err)
	return tx
}

func tiesSpanPages(s server) {
	s.Exec(`CREATE TABLE t (day DATE, id INT, PRIMARY KEY (day, id))`)
	var values, want []string
	for id := 1; id <= 3000; id++ {
		values, want = append(values, fmt.Sprintf("('2027-01-02', %d)", id)), append(want, fmt.Sprint("2027-01-02/", id))
	}
	s.Exec(`INSERT INTO t VALUES ` + strings.Join(values, ","))
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t", Cursor: "day", Key: []string{"id"}, Lateness: often}, nil)
	require.Equal(s, want, p.ids(3000))
	p.settleAt("2027-01-02")

	s.Exec(`INSERT INTO t VALUES ('2027-01-02', 0)`)
	require.Equal(s, []string{"2027-01-02/0"}, p.ids(1), "a value that is settled can still get more rows")
}

func lateCommitIsTaken(s server) {
	s.Exec(`CREATE TABLE t (id INT PRIMARY KEY)`)
	slow := s.begin(`INSERT INTO t VALUES (1)`)
	s.Exec(`INSERT INTO t VALUES (2)`)
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t", Cursor: "id", Lateness: often}, nil)
	require.Equal(s, []string{"2"}, p.ids(1))
	time.Sleep(100 * often.Std()) // Far past the lateness.
	require.NoError(s, slow.Commit())
	require.Equal(s, []string{"1"}, p.ids(1))
	p.settleAt("2")
}

func bookmarkResumes(s server) {
	s.Exec(`CREATE TABLE t (id INT PRIMARY KEY)`)
	s.Exec(`INSERT INTO t VALUES (2), (4)`)
	poll := adapter.Poll{Query: "SELECT * FROM t", Cursor: "id"}
	first := s.poll(poll, nil)
	require.Equal(s, []string{"2", "4"}, first.ids(2))
	first.stop()

	s.Exec(`INSERT INTO t VALUES (3), (5)`)
	require.Equal(s, []string{"3", "5"}, s.poll(poll, first.bookmark).ids(2))
}

func shuffledCommitsAreEachTakenOnce(s server) {
	const count, open = 200, 8
	s.Exec(`CREATE TABLE t (tick INT, id INT, PRIMARY KEY (tick, id))`)
	p := s.poll(adapter.Poll{Query: "SELECT * FROM t", Cursor: "tick", Key: []string{"id"}, Lateness: 20 * often}, nil)
	random := rand.New(rand.NewPCG(1, 2))
	var pending []*sql.Tx
	var want []string
	for n, id := range random.Perm(count) {
		pending, want = append(pending, s.begin(fmt.Sprintf(`INSERT INTO t VALUES (%d, %d)`, n/5, id))), append(want, fmt.Sprint(n/5, "/", id))
		for len(pending) >= open || n == count-1 && len(pending) > 0 {
			chosen := random.IntN(len(pending))
			require.NoError(s, pending[chosen].Commit())
			pending = append(pending[:chosen], pending[chosen+1:]...)
			time.Sleep(5 * time.Millisecond) // So that polls fall between commits.
		}
	}
	require.ElementsMatch(s, want, p.ids(count))
	p.settleAt(fmt.Sprint((count - 1) / 5))
}

func oneRowDoesNotStopMarking(s server) {
	s.Exec(`CREATE TABLE t (id INT PRIMARY KEY, sent INT, CHECK (id <> 3 OR sent = 0))`)
	s.Exec(`INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)`)
	p := s.poll(adapter.Poll{Query: "SELECT id FROM t WHERE sent = 0", MarkDone: "UPDATE t SET sent = 1 WHERE id IN (:id)"}, nil)
	var receipts []adapter.Receipt
	for _, row := range p.take(5) {
		receipts = append(receipts, row.Receipt)
	}
	require.ErrorContains(s, p.Ack(s.Context(), receipts), "markDone")
	rig.Await(s, "the rows marked", 4, func() int { return s.Count("t WHERE sent = 1") })
	require.Equal(s, []string{"3"}, p.ids(1))
}
