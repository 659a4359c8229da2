package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// copyFrom is the number of rows at which COPY makes up for its three round trips.
const copyFrom = 200

// insert queues a few rows, to be sent with the transaction's other inserts.
// They go as one array for each column, so the statement is the same for any number.
func (t postgresTx) insert(into table, values []any) error {
	width := len(into.columns)
	if len(values) >= copyFrom*width && into.onConflict == "" {
		if err := t.flush(); err != nil {
			return err
		}
		_, err := t.conn.CopyFrom(t.ctx, pgx.Identifier{into.name}, into.columns, pgx.CopyFromRows(slices.Collect(slices.Chunk(values, width))))
		return err
	}
	if len(values) == width {
		return t.queue("INSERT "+into.rowsClause(1), values...)
	}
	if len(values) == 0 {
		return nil
	}
	var args []any
	selected, same := make([]string, width), sameColumns(values, width)
	for column := range width {
		if same>>column&1 == 1 {
			args = append(args, values[column])
			selected[column] = fmt.Sprint("$", len(args))
			continue
		}
		array, kind := columnOf(values[column:], width)
		args, selected[column] = append(args, array), fmt.Sprintf("unnest($%d::%s[])", len(args)+1, kind)
	}
	return t.queue(fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s", into.name, strings.Join(into.columns, ","), strings.Join(selected, ","), into.onConflict), args...)
}

// columnOf takes every width-th value, and names their type.
func columnOf(values []any, width int) (column []any, kind string) {
	column = make([]any, 0, len(values)/width+1)
	for i := 0; i < len(values); i += width {
		column = append(column, values[i])
		switch values[i].(type) {
		case int64:
			kind = "bigint"
		case string:
			kind = "text"
		case []byte:
			kind = "bytea"
		}
	}
	return column, kind
}
