package database

import (
	"context"
	"database/sql"
	"strings"
)

// highest is the cursor's value in a span's last row, or nil.
func (p *pager) highest(ctx context.Context, within span) (value position, err error) {
	query, args, err := p.selection(p.names("")[0], within, " DESC", 1)
	if err != nil {
		return nil, err
	}
	err = p.query(ctx, query, args, func(all columns, rows *sql.Rows) error {
		return scan(rows, 1, func(values []any) bool {
			value = position{all[0].kind.text(values[0])}
			return true
		})
	})
	return value, err
}

// unordered warns of rows that no page can hold, or is empty.
func (p *pager) unordered(ctx context.Context) (warning string, err error) {
	condition := strings.Join(p.names(" IS NULL"), " OR ")
	err = p.query(ctx, "SELECT 1 AS found FROM "+p.source+" WHERE "+condition+" LIMIT 1", nil, func(_ columns, rows *sql.Rows) error {
		if rows.Next() {
			warning = "some rows are not taken, because " + strings.ReplaceAll(condition, "q.", "") + "; give them a value with coalesce in the query"
		}
		return nil
	})
	return warning, err
}
