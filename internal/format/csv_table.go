package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// csvTable gives the rows below a header.
type csvTable struct {
	// columns are the names of the values that each visits.
	columns []string

	rows *csvRows
	// header has a name or nothing for each place in a row, up to the last name.
	header     []string
	headerLine int
	settings   CSVReading
	// refusesRepeats is set unless the settings say where the only header is.
	refusesRepeats bool
	// length is that of the first row, which the others must share.
	length int
	values []string
}

// dosEndOfFile is the Ctrl-Z that older exporters and `copy a+b` end a file with.
const dosEndOfFile = "\x1A"

// otherFormat finds an error page or the like, which would pass for a header with no rows.
var otherFormat = regexp.MustCompile(`(?i)^\s*(<(\?xml|!doctype|html)\b|\[?\s*\{\s*")`)

// openTable reads a text down to its first row of data.
func (r csvReader) openTable(body []byte) (*csvTable, error) {
	if before, _, found := bytes.Cut(body, []byte{0}); found {
		return nil, atLine(1+lineBreaks(before), errors.New("there is a zero byte, which is not CSV; if the file is UTF-16, set charset"))
	}
	if !r.knowsHeader() && otherFormat.Match(body) {
		return nil, errors.New("the body starts as HTML, XML or JSON does; if it is CSV, set csv.columns")
	}
	text := csvText{unread: withLineFeeds(bytes.TrimSuffix(body, []byte(dosEndOfFile)))}
	layout, err := r.findLayout(&text)
	switch {
	case errors.Is(err, io.EOF) && r.HeaderLine > 0:
		return nil, fmt.Errorf("there is no header on line %d; check csv.headerLine", r.HeaderLine)
	case errors.Is(err, io.EOF) && len(r.Names) > 0:
		return &csvTable{rows: csvText{}.rows(noSeparator, false)}, nil
	case errors.Is(err, io.EOF):
		return nil, errors.New("the body is empty, and CSV needs a header; if these files have none, set csv.names")
	case err != nil:
		return nil, err
	}
	top := layout.topRow()
	t := &csvTable{rows: text.fromLine(top.line).rows(layout.separator, r.Trim || layout.isSpaced()), headerLine: top.line, settings: r.CSVReading}
	t.refusesRepeats = r.HeaderLine == 0
	if t.header, err = r.header(top); err == nil {
		t.columns, err = distinctNames(t.header)
	}
	if err != nil {
		return nil, atLine(top.line, err)
	}
	if len(r.Names) == 0 || r.HeaderLine > 0 || slices.EqualFunc(top.cells[:top.width()], r.Names, sameName) {
		_, err = t.rows.next()
	}
	return t, err
}

// each visits the values of every row, one for each column. They last until visit returns.
func (t *csvTable) each(visit func(values []string) error) error {
	var held []csvRow // may yet turn out to be the footer
	totalsLine := 0
	for visited := 0; ; {
		row, err := t.rows.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if footer := orZero(t.settings.FooterRows); footer > 0 {
			row.cells = slices.Clone(row.cells)
			held = append(held, row)
			if len(held) <= footer {
				continue
			}
			row, held = held[0], held[1:]
		}
		if err = t.read(row); err == nil {
			err = visit(t.values)
		}
		if err != nil {
			return atLine(row.line, err)
		}
		visited++
		totalsLine = 0
		if visited > 1 && looksLikeTotals(row) {
			totalsLine = row.line
		}
	}
	if totalsLine > 0 && t.settings.FooterRows == nil {
		return fmt.Errorf("line %d could be totals rather than data; set csv.footerRows to 1 to drop it, or to 0 to keep it", totalsLine)
	}
	return nil
}

// totalsLabels are what spreadsheets write, in their commoner languages.
var totalsLabels = []string{
	"total", "totals", "grand total", "summe", "gesamt", "gesamtsumme", "ergebnis", "gesamtergebnis",
	"total général", "total general", "total geral", "totale", "totaal", "summa", "итого", "合計", "合计", "总计",
}

func looksLikeTotals(row csvRow) bool {
	label := strings.Trim(row.cells[slices.IndexFunc(row.cells, isFilled)], " :")
	return slices.ContainsFunc(totalsLabels, func(word string) bool { return strings.EqualFold(label, word) }) &&
		slices.ContainsFunc(row.cells, func(cell string) bool { return strings.ContainsAny(cell, "0123456789") })
}

// repeatsHeader leaves a single column alone, where one word may well be both a name and a value.
func (t *csvTable) repeatsHeader(row csvRow) bool {
	return t.refusesRepeats && len(t.columns) > 1 && slices.EqualFunc(row.cells[:row.width()], t.header, sameName)
}

func (t *csvTable) read(row csvRow) error {
	if width := row.width(); width > len(t.header) {
		return fmt.Errorf("the row has %d cells for the %d columns from line %d; quote any value that holds %q, or set csv.separator, csv.headerLine or csv.names",
			width, len(t.header), t.headerLine, t.rows.reader.Comma)
	}
	if t.repeatsHeader(row) {
		return errors.New("the row repeats the header, as when files are joined; take it out or, if it is data, set csv.headerLine")
	}
	if t.length == 0 {
		t.length = max(len(row.cells), len(t.header))
	}
	// Even a blank cell too many may mean that a separator in a value has shifted the rest.
	if len(row.cells) != t.length && !t.settings.RaggedRows {
		return fmt.Errorf("the row has %d cells where %d were expected; if rows may end early or in extra empty cells, set csv.raggedRows; if this is a footer, csv.footerRows; if line %d is not the header, csv.headerLine",
			len(row.cells), t.length, t.headerLine)
	}
	t.values = t.values[:0]
	for i, cell := range row.cells[:min(len(row.cells), len(t.header))] {
		if t.settings.Trim {
			cell = strings.TrimSpace(cell)
		}
		if t.header[i] != "" {
			t.values = append(t.values, cell)
		} else if isFilled(cell) {
			return fmt.Errorf("column %d has a value but no name on line %d; name the columns in csv.names, and set csv.headerLine", i+1, t.headerLine)
		}
	}
	t.values = append(t.values, make([]string, len(t.columns)-len(t.values))...)
	return nil
}
