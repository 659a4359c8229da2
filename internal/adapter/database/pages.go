package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bitween/internal/adapter"
)

// pager reads a query's rows in order, a page at a time, so that no transaction
// stays open on the user's database while Bitween stores them.
type pager struct {
	*connection
	// source is the query as it stands after FROM.
	source string
	// order is the cursor, if there is one, and then the key.
	order columns
	// marks are the columns that markDone names, as the query spells them.
	marks []string
	// size follows the width of the rows.
	size int
}

const (
	smallestPage, firstPage, largestPage = 4, 128, 2048
	pageBytes                            = 4 << 20
)

// position is the text of a row's values in order's columns, or in the first of them.
type position []string

// id is the row's message id.
func (p position) id() string {
	parts := make([]string, len(p))
	for i, text := range p {
		parts[i] = url.PathEscape(text)
	}
	return strings.Join(parts, "/")
}

type row struct {
	at position
	// Without a body, only its position was asked for.
	body []byte
	// marks are its parameters for markDone.
	marks []any
}

// newPager asks the database for the query's columns, and for none of its rows.
func (c *connection) newPager(ctx context.Context, poll *adapter.Poll) (*pager, error) {
	p := &pager{connection: c, source: "(\n" + c.text(c.parse(poll.Query), 0) + "\n) q", marks: c.parse(poll.MarkDone).names, size: firstPage}
	var all columns
	if err := c.query(ctx, "SELECT * FROM "+p.source+" LIMIT 0", nil, func(found columns, _ *sql.Rows) error { all = found; return nil }); err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	key, keyErr := all.find("key", poll.Key...)
	marks, marksErr := all.find("markDone", p.marks...)
	for i, place := range marks {
		p.marks[i] = all[place].name
	}
	if len(key) == 0 {
		key = marks
	}
	if poll.Cursor != "" {
		cursor, err := all.find("cursor", poll.Cursor)
		if err != nil {
			return nil, err
		} else if k := all[cursor[0]].kind; len(poll.Key) == 0 && k != integer && k != decimal {
			return nil, fmt.Errorf("key: several rows may have one %s, so name the columns that tell them apart, such as the primary key", poll.Cursor)
		}
		key = append(cursor, key...)
	}
	for i, place := range key {
		if slices.Contains([]kind{single, double, document, choice}, all[place].kind) {
			return nil, fmt.Errorf("%s cannot be a cursor or a key, since its type does not compare exactly; cast it in the query, or name another key", all[place].name)
		} else if !slices.Contains(key[:i], place) {
			p.order = append(p.order, all[place])
		}
	}
	return p, errors.Join(keyErr, marksErr)
}

// span is the rows from a position, which is included, up to a cursor's value. Either may be nil.
type span struct {
	from, to position
}

func (p *pager) names(suffix string) []string {
	names := make([]string, len(p.order))
	for i, column := range p.order {
		names[i] = "q." + p.quoted(column.name) + suffix
	}
	return names
}

func (p *pager) selection(what string, within span, direction string, limit int) (query string, args []any, err error) {
	names, conditions := p.names(""), p.names(" IS NOT NULL")
	value := func(at position, i int) string {
		bound, bindErr := p.bind(p.order[i].kind, at[i])
		args, err = append(args, bound), errors.Join(err, bindErr)
		return p.placeholder(len(args))
	}
	if last := len(within.from) - 1; last > 0 && p.comparesRows {
		values := make([]string, last+1)
		for i := range values {
			values[i] = value(within.from, i)
		}
		conditions = append(conditions, fmt.Sprintf("(%s) >= (%s)", strings.Join(names[:last+1], ", "), strings.Join(values, ", ")))
	} else if last >= 0 {
		var opening strings.Builder
		for i := range last {
			fmt.Fprintf(&opening, "(%[1]s > %[2]s OR %[1]s = %[3]s AND ", names[i], value(within.from, i), value(within.from, i))
		}
		conditions = append(conditions, opening.String()+names[last]+" >= "+value(within.from, last)+strings.Repeat(")", last))
	}
	if within.to != nil {
		conditions = append(conditions, names[0]+" <= "+value(within.to, 0))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d", what, p.source, strings.Join(conditions, " AND "), strings.Join(p.names(direction), ", "), limit), args, err
}

// whole reads the first rows of a span. Unless more is false, there are at least two.
func (p *pager) whole(ctx context.Context, within span) (page []row, more bool, err error) {
	page, bytes, err := p.read(ctx, "*", within, p.size)
	if more = len(page) == p.size || bytes >= pageBytes && len(page) >= smallestPage; more {
		p.size = max(smallestPage, min(largestPage, 4*p.size, len(page)*pageBytes/(bytes+1)))
	}
	return page, more, err
}

// positions is whole without the bodies, which an index can often answer alone.
func (p *pager) positions(ctx context.Context, within span) (page []row, more bool, err error) {
	page, _, err = p.read(ctx, strings.Join(p.names(""), ", "), within, largestPage)
	return page, len(page) == largestPage, err
}

func (p *pager) read(ctx context.Context, what string, within span, limit int) (page []row, bytes int, err error) {
	query, args, err := p.selection(what, within, "", limit)
	if err != nil {
		return nil, 0, err
	}
	err = p.query(ctx, query, args, func(all columns, rows *sql.Rows) error {
		places, err := p.placesIn(all, what == "*")
		if err != nil {
			return err
		}
		var buffer []byte
		return scan(rows, len(all), func(values []any) bool {
			one := row{at: make(position, len(p.order))}
			for i, place := range places {
				if k := all[place].kind; i < len(one.at) {
					one.at[i] = k.text(values[place])
				} else if one.marks = append(one.marks, nil); values[place] != nil {
					one.marks[len(one.marks)-1], _ = p.bind(k, k.text(values[place])) // It reads what text wrote.
				}
			}
			if what == "*" {
				buffer = all.appendObject(buffer[:0], values)
				one.body, bytes = slices.Clone(buffer), bytes+len(buffer)
			}
			page = append(page, one)
			return bytes < pageBytes || len(page) < smallestPage
		})
	})
	for i := 1; i < len(page) && err == nil; i++ {
		if slices.Equal(page[i].at, page[i-1].at) {
			err = fmt.Errorf("key: two rows are both %s; name enough columns to tell all rows apart", page[i].at.id())
		}
	}
	return page, bytes, err
}

// placesIn finds order's columns and then markDone's in each result anew, since a table can be altered.
func (p *pager) placesIn(all columns, withMarks bool) ([]int, error) {
	var names []string
	for _, column := range p.order {
		names = append(names, column.name)
	}
	if withMarks {
		names = append(names, p.marks...)
	}
	return all.find("query", names...)
}
