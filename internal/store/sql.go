package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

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

// Values going in. A zero value is stored as NULL.

// text also replaces what a database's text type cannot hold, so that no message can fail a commit.
func text(value string) any {
	if value == "" {
		return nil
	}
	if !isText(value) {
		return strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\x00", "\uFFFD")
	}
	return value
}

func isText(value string) bool { return utf8.ValidString(value) && strings.IndexByte(value, 0) < 0 }

func number(value int64) any {
	if value == 0 {
		return nil
	}
	return value
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

func flag(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// blob keeps an empty body from being stored as NULL.
func blob(body []byte) []byte {
	if body == nil {
		return []byte{}
	}
	return body
}

func asJSON(value any, present bool) any {
	if !present {
		return nil
	}
	// Only our own types come here, and none of them can fail to encode.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// Values coming out. NULL is read as the zero value.

// scanner is a scan target that converts a column with a function.
type scanner[Column any] func(Column) error

func (set scanner[Column]) Scan(source any) error {
	var value sql.Null[Column]
	if err := value.Scan(source); err != nil {
		return err
	}
	return set(value.V)
}

func into[Column, T any](target *T, convert func(Column) T) sql.Scanner {
	return scanner[Column](func(value Column) error {
		*target = convert(value)
		return nil
	})
}

func intoText[T ~string](target *T) sql.Scanner {
	return into(target, func(value string) T { return T(value) })
}

func intoNumber[T ~int | ~int64](target *T) sql.Scanner {
	return into(target, func(value int64) T { return T(value) })
}

func intoFlag(target *bool) sql.Scanner {
	return into(target, func(value int64) bool { return value != 0 })
}

func intoTime(target *time.Time) sql.Scanner {
	return into(target, func(millis int64) time.Time {
		if millis == 0 {
			return time.Time{}
		}
		return time.UnixMilli(millis).UTC()
	})
}

func intoJSON[T any](target *T) sql.Scanner {
	return scanner[[]byte](func(encoded []byte) error {
		*target = *new(T)
		if len(encoded) == 0 {
			return nil
		}
		if err := json.Unmarshal(encoded, target); err != nil {
			return fmt.Errorf("damaged row: %w", err)
		}
		return nil
	})
}

func (s *Store) intoID(target *exchange.ID) sql.Scanner { return into(target, s.id) }

func (s *Store) id(number int64) exchange.ID {
	if number == 0 {
		return exchange.ID{}
	}
	return exchange.ID{Number: number, Installation: s.installation}
}

// numberOf finds nothing for an id of another installation.
func (s *Store) numberOf(id exchange.ID) int64 {
	if id.Installation != s.installation {
		return -1
	}
	return id.Number
}

func numbersOf[T any](items []T, id func(T) exchange.ID) []int64 {
	numbers := make([]int64, len(items))
	for i, item := range items {
		numbers[i] = id(item).Number
	}
	return numbers
}
