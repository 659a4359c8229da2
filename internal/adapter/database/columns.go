package database

import (
	"database/sql"
	"encoding/base64"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bitween/internal/spec"
)

// kind is how a column's values are written in a document.
type kind int

const (
	plain kind = iota
	// choice is text that sorts in another order than it compares.
	choice
	integer
	bits
	decimal
	single
	double
	boolean
	document
	binary
	date
	localTime
	instant
)

var layouts = map[kind]string{date: time.DateOnly, localTime: "2006-01-02T15:04:05.999999999", instant: time.RFC3339Nano}

// text is a value as the driver gave it, with every digit, and the same from either database.
func (k kind) text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case time.Time:
		return v.UTC().Format(layouts[k])
	case float64:
		if k == single {
			return fmt.Sprint(float32(v))
		}
	case []byte:
		return k.textOfBytes(v)
	}
	return fmt.Sprint(value)
}

func (k kind) textOfBytes(value []byte) string {
	switch k {
	case binary:
		return base64.StdEncoding.EncodeToString(value)
	case bits:
		return new(big.Int).SetBytes(value).String()
	case localTime, instant:
		// One such as 0000-00-00 stays as it is.
		if at, err := time.Parse(time.DateTime, string(value)); err == nil {
			return at.Format(layouts[k])
		}
	}
	return string(value)
}

func (k kind) appendJSON(out []byte, value any) []byte {
	if value == nil {
		return append(out, "null"...)
	}
	text := k.text(value)
	// NaN and Infinity are numbers to a database, but not in JSON.
	if k == document || k >= integer && k <= boolean && jsontext.Value(text).IsValid() {
		return append(out, text...)
	}
	out, _ = jsontext.AppendQuote(out, text) // Both servers give only valid UTF-8.
	return out
}

type column struct {
	name string
	kind kind
	// label is the name as JSON has it before a value.
	label []byte
}

type columns []column

func (d *dialect) columnsOf(rows *sql.Rows) (all columns, err error) {
	types, err := rows.ColumnTypes()
	for _, t := range types {
		if slices.ContainsFunc(all, func(other column) bool { return other.name == t.Name() }) {
			return nil, fmt.Errorf("two columns are named %q; rename one with AS", t.Name())
		}
		label, _ := jsontext.AppendQuote(nil, t.Name())
		all = append(all, column{t.Name(), d.kinds[strings.TrimPrefix(t.DatabaseTypeName(), "UNSIGNED ")], append(label, ':')})
	}
	return all, err
}

// find ignores letter case unless that tells two columns apart.
func (c columns) find(setting string, names ...string) (places []int, err error) {
	known := make([]string, len(c))
	for i := range c {
		known[i] = c[i].name
	}
	for _, name := range names {
		place := slices.Index(known, name)
		if place < 0 {
			place = slices.IndexFunc(known, func(one string) bool { return strings.EqualFold(one, name) })
		}
		if place < 0 {
			return nil, fmt.Errorf("%s: the query gives no column %q; %s", setting, name, spec.Suggest(name, known))
		}
		places = append(places, place)
	}
	return places, nil
}

func (c columns) appendObject(out []byte, values []any) []byte {
	out = append(out, '{')
	for i, value := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = c[i].kind.appendJSON(append(out, c[i].label...), value)
	}
	return append(out, '}')
}

// scan calls row with each row's values, which it may not keep, until that returns false.
func scan(rows *sql.Rows, width int, row func(values []any) bool) error {
	values, targets := make([]any, width), make([]any, width)
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if !row(values) {
			break
		}
	}
	// Closing reads to the end, where a statement's commit may still fail.
	if err := rows.Close(); err != nil {
		return err
	}
	return rows.Err()
}
