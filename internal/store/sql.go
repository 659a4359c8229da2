package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"bitween/internal/exchange"
)

// table is a name and the columns that an insert fills.
type table struct {
	name    string
	columns []string
	// onConflict is an optional ON CONFLICT clause.
	onConflict string
}

func newTable(name, columns string) table {
	return table{name: name, columns: strings.Split(columns, ", ")}
}

// rowsClause is what follows INSERT for so many rows.
func (t table) rowsClause(count int) string {
	return fmt.Sprintf("INTO %s (%s) VALUES %s %s", t.name, strings.Join(t.columns, ","), placeholders(count, len(t.columns)), t.onConflict)
}

func placeholders(rows, columns int) string {
	row := "(?" + strings.Repeat(",?", columns-1) + ")"
	return row + strings.Repeat(","+row, rows-1)
}

// sameColumns has a bit for each column that is the same in every row. It leaves out the first, so that each row has a value of its own.
func sameColumns(values []any, width int) (same uint64) {
	if len(values) <= width {
		return 0
	}
	for column := 1; column < width; column++ {
		_, differs := values[column].([]byte) // which cannot be compared
		for i := column + width; i < len(values) && !differs; i += width {
			differs = values[i] != values[column]
		}
		if !differs {
			same |= 1 << column
		}
	}
	return same
}

// rows are values for a table, one row after another.
type rows struct {
	table  table
	values []any
}

func insertAll(w writer, all ...rows) error {
	for _, some := range all {
		if err := w.insert(some.table, some.values); err != nil {
			return err
		}
	}
	return nil
}

// prefixed qualifies a list of columns with a table's alias.
func prefixed(alias, columns string) string {
	return alias + "." + strings.ReplaceAll(columns, ", ", ", "+alias+".")
}

// scanEach calls row after each row of a query has been scanned into targets.
func scanEach(r reader, query string, args, targets []any, row func()) error {
	result, err := r.query(query, args...)
	if err != nil {
		return err
	}
	defer result.Close()
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return err
		}
		row()
	}
	return result.Err()
}

// scanOne fails with exchange.ErrNotFound if the query gives no row.
func scanOne(r reader, query string, args []any, targets ...any) error {
	missing := exchange.ErrNotFound
	err := scanEach(r, query, args, targets, func() { missing = nil })
	return cmp.Or(err, missing)
}

func unlessMissing(err error) error {
	if errors.Is(err, exchange.ErrNotFound) {
		return nil
	}
	return err
}

// scanColumn returns the values of a query with one column.
func scanColumn[T any](r reader, query string, args ...any) (values []T, err error) {
	var value T
	err = scanEach(r, query, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// execute runs one statement as a transaction.
func (s *Store) execute(ctx context.Context, query string, args ...any) (affected int64, err error) {
	err = s.db.write(ctx, func(w writer) error {
		affected, err = w.exec(query, args...)
		return err
	})
	return affected, err
}

// readColumn runs one query that gives one column.
func readColumn[T any](ctx context.Context, s *Store, query string, args ...any) (values []T, err error) {
	err = s.db.read(ctx, func(r reader) error {
		values, err = scanColumn[T](r, query, args...)
		return err
	})
	return values, err
}

// readOne runs one query that gives one row.
func (s *Store) readOne(ctx context.Context, query string, args []any, targets ...any) error {
	return s.db.read(ctx, func(r reader) error { return scanOne(r, query, args, targets...) })
}
