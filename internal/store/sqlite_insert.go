package store

import (
	"fmt"
	"math/bits"
	"strings"
)

// insertShape tells apart the statements that insert into one table.
type insertShape struct {
	table         string
	columns, rows int
	// same has a bit for each column that is bound once for all rows.
	same uint64
}

// mostShapes bounds the prepared inserts. Traffic seldom has more than a few dozen.
const mostShapes, mostRows = 500, 64

// insert writes many rows a statement, in powers of two so that few statements
// need preparing. Binding a value costs about as much as storing it, so a column
// that is the same in every row, as most are, is bound once.
func (w *sqliteWriter) insert(into table, values []any) error {
	width, same := len(into.columns), sameColumns(values, len(into.columns))
	for len(values) > 0 {
		shape := insertShape{into.name, width, min(mostRows, 1<<(bits.Len(uint(len(values)/width))-1)), same}
		w.arguments = w.arguments[:0]
		for column := range width {
			if shape.isSame(column) {
				w.arguments = append(w.arguments, values[column])
			}
		}
		for i, value := range values[:shape.rows*width] {
			if !shape.isSame(i % width) {
				w.arguments = append(w.arguments, value)
			}
		}
		_, err := w.exec(w.statementFor(into, shape), w.arguments...)
		clear(w.arguments)
		if err != nil {
			return err
		}
		values = values[shape.rows*width:]
	}
	return nil
}

func (s insertShape) isSame(column int) bool { return s.same>>column&1 == 1 }

func (w *sqliteWriter) statementFor(into table, shape insertShape) string {
	if known := w.inserts[shape]; known != "" {
		return known
	}
	if len(w.inserts) == mostShapes {
		w.forgetStatements()
	}
	// OR FAIL spares SQLite a journal for each statement; on an error the whole transaction is rolled back anyway.
	statement := "INSERT OR FAIL " + into.rowsClause(shape.rows)
	if shape.same != 0 {
		selected, varying := make([]string, len(into.columns)), 0
		for column := range selected {
			selected[column] = "?"
			if !shape.isSame(column) {
				varying++
				selected[column] = fmt.Sprint("column", varying)
			}
		}
		statement = fmt.Sprintf("INSERT OR FAIL INTO %s (%s) SELECT %s FROM (VALUES %s) WHERE true %s",
			into.name, strings.Join(into.columns, ","), strings.Join(selected, ","), placeholders(shape.rows, varying), into.onConflict)
	}
	w.inserts[shape] = statement
	return statement
}
