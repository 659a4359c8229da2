package format

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// CSVWriting says how CSV is written.
type CSVWriting struct {
	Separator     Separator `json:"separator,omitempty" doc:"comma, semicolon, tab, pipe, or a character. Left out, a comma."`
	Columns       []string  `json:"columns,omitempty" doc:"The columns that come first, in this order. Other keys follow, sorted."`
	NoHeader      bool      `json:"noHeader,omitempty" doc:"Leaves the header out."`
	LineEnd       string    `json:"lineEnd,omitempty" enum:"crlf,lf" doc:"What ends a row. Left out, crlf."`
	ByteOrderMark bool      `json:"byteOrderMark,omitempty" doc:"Starts with the mark by which Excel knows UTF-8."`
	AllowFormulas bool      `json:"allowFormulas,omitempty" doc:"Puts no apostrophe before text that a spreadsheet would run as a formula."`
}

type csvWriter struct{ CSVWriting }

func (csvWriter) ContentType() string { return csvContentType }

func (w csvWriter) Encode(value any) ([]byte, error) {
	rows, isList := value.([]any)
	if !isList {
		rows = []any{value}
	}
	columns, err := w.columnsOf(rows)
	if err != nil {
		return nil, err
	}
	lineEnd := "\r\n"
	if w.LineEnd == "lf" {
		lineEnd = "\n"
	}
	lines := newCSVLines(cmp.Or(w.Separator.character(), ','), lineEnd)
	if w.ByteOrderMark {
		lines.out.WriteString(byteOrderMark)
	}
	if len(columns) > 0 && !w.NoHeader {
		lines.write(w.guarded(slices.Clone(columns)))
	}
	var cells []string
	for i, row := range rows {
		if cells, err = appendCells(cells[:0], row, columns); err != nil {
			return nil, fmt.Errorf("csv output, row %d: %w", i+1, err)
		}
		lines.write(w.guarded(cells))
		if lines.out.Len() > maxSize {
			return nil, errOutputTooBig
		}
	}
	return lines.out.Bytes(), nil
}

// columnsOf also makes sure that the rows are all objects or all lists.
func (w csvWriter) columnsOf(rows []any) ([]string, error) {
	others := map[string]bool{}
	for i, row := range rows {
		kind := gojq.TypeOf(row)
		if kind != "object" && kind != "array" || kind != gojq.TypeOf(rows[0]) {
			return nil, fmt.Errorf("csv output needs an object, a list of objects or a list of lists, but got %s for row %d", kind, i+1)
		}
		object, _ := row.(map[string]any)
		for key := range object {
			others[key] = true
		}
	}
	for _, column := range w.Columns {
		delete(others, column)
	}
	return slices.Concat(w.Columns, slices.Sorted(maps.Keys(others))), nil
}

func appendCells(cells []string, row any, columns []string) ([]string, error) {
	object, isObject := row.(map[string]any)
	list, _ := row.([]any)
	if len(columns) > 0 && len(list) > len(columns) {
		return nil, fmt.Errorf("there are %d values for the %d of csv.columns", len(list), len(columns))
	}
	for i := range max(len(columns), len(list)) {
		var value any
		if isObject {
			value = object[columns[i]]
		} else if i < len(list) {
			value = list[i]
		}
		text, isScalar := scalarText(value)
		if !isScalar {
			column := strconv.Itoa(i + 1)
			if i < len(columns) {
				column = strconv.Quote(columns[i])
			}
			return nil, fmt.Errorf("column %s holds an %s; make it text, with join or tojson", column, gojq.TypeOf(value))
		}
		cells = append(cells, text)
	}
	return cells, nil
}

// guarded puts an apostrophe before each formula, in place.
func (w csvWriter) guarded(cells []string) []string {
	for i, cell := range cells {
		if !w.AllowFormulas && isFormula(cell) {
			cells[i] = "'" + cell
		}
	}
	return cells
}

var signedNumber = regexp.MustCompile(`^[-+](\d+([.,]\d+)*|[.,]\d+)([eE][-+]?\d+)?$`)

// isFormula looks past the spaces that an import may trim, and at the full-width signs that Excel takes in East Asia.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, " \n")
	first, _ := utf8.DecodeRuneInString(cell)
	return strings.ContainsRune("=+-@\t\r＝＋－＠", first) && !signedNumber.MatchString(cell)
}

// csvLines ends rows itself, since csv.Writer's UseCRLF also rewrites the line breaks inside values.
type csvLines struct {
	out     bytes.Buffer
	writer  *csv.Writer
	lineEnd string
}

func newCSVLines(separator rune, lineEnd string) *csvLines {
	l := &csvLines{lineEnd: lineEnd}
	l.writer = csv.NewWriter(&l.out)
	l.writer.Comma = separator
	return l
}

func (l *csvLines) write(cells []string) {
	_ = l.writer.Write(cells) // the separator is valid, and a buffer never fails
	l.writer.Flush()
	l.out.Truncate(l.out.Len() - 1)
	if len(cells) == 1 && cells[0] == "" {
		l.out.WriteString(`""`) // or it would be an empty line
	}
	l.out.WriteString(l.lineEnd)
}
