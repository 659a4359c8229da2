package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// checkMarks refuses rows that markDone cannot tell from another, which would be marked without being stored.
// It asks the database, since in the key's order that other row may be any number of pages away.
func (m *marking) checkMarks(ctx context.Context, page []row) error {
	if m.marksNameTheKey() {
		return nil // Each page is checked for two rows with one key.
	}
	var shared position
	query, args := m.twinsQuery(page)
	err := m.query(ctx, query, args, func(all columns, rows *sql.Rows) error {
		return scan(rows, len(all), func(values []any) bool {
			for i, value := range values {
				if value == nil {
					value = "null"
				}
				shared = append(shared, all[i].kind.text(value))
			}
			return true
		})
	})
	if err != nil {
		return fmt.Errorf("markDone: checking that it tells rows apart: %w", err)
	} else if shared != nil {
		return fmt.Errorf("markDone: two rows have the same %s, %s, so marking one would mark both; name the key's columns in it",
			strings.Join(m.distinctMarks(), " and "), strings.Join(shared, "/"))
	}
	return nil
}

func (m *marking) marksNameTheKey() bool {
	return !slices.ContainsFunc(m.order, func(key column) bool { return !slices.Contains(m.marks, key.name) })
}

func (m *marking) distinctMarks() []string {
	return slices.Compact(slices.Sorted(slices.Values(m.marks)))
}

// twinsQuery looks only among the page's values, so that the index which markDone needs serves it too.
func (m *marking) twinsQuery(page []row) (query string, args []any) {
	var names, conditions []string
	for _, mark := range m.distinctMarks() {
		name, place := "q."+m.quoted(mark), slices.Index(m.marks, mark)
		list, orNull := make([]string, len(page)), ""
		for i, r := range page {
			args = append(args, r.marks[place])
			if list[i] = m.placeholder(len(args)); r.marks[place] == nil {
				orNull = " OR " + name + " IS NULL"
			}
		}
		names, conditions = append(names, name), append(conditions, "("+name+" IN ("+strings.Join(list, ",")+")"+orNull+")")
	}
	return fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[3]s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1",
		strings.Join(names, ", "), m.source, strings.Join(conditions, " AND ")), args
}
