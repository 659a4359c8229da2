package database

import (
	"context"
	"errors"
	"strconv"

	"bitween/internal/adapter"
)

var probing = adapter.ConnectOptions{Name: "bitween probing"}

// Test implements adapter.Source. It takes no row and marks none.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) []adapter.Check {
	c, err := s.connect(ctx, probing)
	if err != nil {
		return []adapter.Check{adapter.NewCheck("connection", adapter.Failed, "%s", err)}
	}
	defer c.Close()
	var version string
	if err := c.db.QueryRowContext(ctx, `SELECT version()`).Scan(&version); err != nil {
		return []adapter.Check{adapter.NewCheck("connection", adapter.Failed, "%s", err)}
	}
	checks := []adapter.Check{adapter.NewCheck("connection", adapter.OK, "logged in; the server is %s", version)}
	for _, endpoint := range endpoints {
		checks = append(checks, c.testPoll(ctx, "receive of "+endpoint.Name, endpoint.Poll))
	}
	return checks
}

func (c *connection) testPoll(ctx context.Context, name string, poll *adapter.Poll) adapter.Check {
	pages, err := c.newPager(ctx, poll)
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	}
	if _, _, err = pages.positions(ctx, span{}); err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	}
	if poll.MarkDone != "" {
		// Both databases check names and rights for an EXPLAIN, which runs nothing. Neither explains a CALL.
		marking := c.parse(poll.MarkDone)
		if err := c.do(ctx, func(ctx context.Context) error {
			_, err := c.db.ExecContext(ctx, "EXPLAIN "+c.text(marking, 1), make([]any, len(marking.names))...)
			return err
		}); err != nil && !marking.has("CALL") {
			return adapter.NewCheck(name, adapter.Failed, "markDone: %s", err)
		}
	}
	if warning, err := pages.unordered(ctx); err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	} else if warning != "" {
		return adapter.NewCheck(name, adapter.Warning, "%s", warning)
	}
	if _, err := c.openNow(ctx); poll.Cursor != "" && errors.Is(err, errHidden) {
		return adapter.NewCheck(name, adapter.Warning, "%s, so one that outlasts the lateness can be missed; read from the primary and, on MySQL, grant PROCESS", err)
	}
	return adapter.NewCheck(name, adapter.OK, "its query runs")
}

// Discover implements adapter.Source. It lists tables and views.
func (s *Settings) Discover(ctx context.Context, _ []string, cursor string) (found []adapter.Found, next string, err error) {
	c, err := s.connect(ctx, probing)
	if err != nil {
		return nil, "", err
	}
	defer c.Close()
	tables, err := queryTexts(ctx, c.db, c.tablesQuery)
	skip, _ := strconv.ParseUint(cursor, 10, 31)
	for _, table := range tables[min(int(skip), len(tables)):] {
		if len(found) == adapter.DiscoverPage {
			return found, strconv.Itoa(int(skip) + len(found)), err
		}
		found = append(found, adapter.Found{Endpoint: table})
	}
	return found, "", err
}
