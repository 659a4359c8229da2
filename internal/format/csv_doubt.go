package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	figure = regexp.MustCompile(`^[-+]?\d[\d.,:/-]*$`)
	remark = regexp.MustCompile("^[#`]|: ")
	year   = regexp.MustCompile(`^(19|20)\d\d([-/]\d\d)?$`)
)

// doubt says why the row that was taken for the header may be something else.
func (r csvReader) doubt(l csvLayout) error {
	if r.knowsHeader() {
		return nil
	}
	header, rows := l.topRow(), l.sample[l.top+1:]
	if looksLikeData(header) {
		return atLine(header.line, errors.New("the row holds a number or date, so it may be data rather than the header; set csv.headerLine to the header's line or, if there is none, csv.names"))
	}
	// As in "name", "Smith, John", "Doe, Jane".
	if l.top > 0 && !header.afterGap && len(l.sample[0].cells) == 1 &&
		(len(rows) == 0 || r.fit(l) < soundFit || isProse(header) && count(rows, isProse) == len(rows)) {
		return errUnclearHeader(l.sample[0], "a title or the name of the only column")
	}
	if later, found := headerBelow(rows); found {
		return errUnclearHeader(later, "data, or the header below a title")
	}
	if len(rows) < 2 || looksLikeData(rows[0]) || count(rows[0].cells, isFilled) < header.width() {
		return nil
	}
	// The next row could be the header, as in "Orders, January", "sku,qty", "A,1". One sign of that is ordinary.
	signs := []bool{hasWordUnderYear(header, rows[0]), isProse(header) && !isProse(rows[0]), rows[0].afterGap, count(rows, looksLikeData) == len(rows)-1}
	if count(signs, func(seen bool) bool { return seen }) > 1 {
		return errUnclearHeader(header, "a title or the header")
	}
	return nil
}

// headerBelow finds a row of words after a gap with only figures below it, as under a block of "Supplier;Acme" rows.
func headerBelow(rows []csvRow) (row csvRow, found bool) {
	for i := 1; i < min(len(rows)-1, maxTitleRows); i++ {
		row, below := rows[i], rows[i+1:]
		if row.afterGap && !looksLikeData(row) && count(row.cells, isFilled) == len(row.cells) && count(below, looksLikeData) == len(below) {
			return row, true
		}
	}
	return csvRow{}, false
}

// hasWordUnderYear holds for "Prices,2026" above "sku,qty": a column named by a year usually holds figures.
func hasWordUnderYear(header, next csvRow) bool {
	for i, cell := range header.cells[:min(len(header.cells), len(next.cells))] {
		if year.MatchString(strings.TrimSpace(cell)) && isFilled(next.cells[i]) {
			return true
		}
	}
	return false
}

func errUnclearHeader(row csvRow, readings string) error {
	return fmt.Errorf("line %d could be %s; set csv.columns or csv.headerLine", row.line, readings)
}

// looksLikeData lets years pass, which often name columns.
func looksLikeData(row csvRow) bool {
	return slices.ContainsFunc(row.cells, func(cell string) bool {
		cell = strings.TrimSpace(cell)
		return figure.MatchString(cell) && !year.MatchString(cell)
	})
}

// isProse reports whether the separators stand as punctuation does: a space after, none before.
func isProse(row csvRow) bool {
	for i, cell := range row.cells {
		if strings.HasPrefix(cell, " ") != (i > 0) || strings.HasSuffix(cell, " ") {
			return false
		}
	}
	return len(row.cells) > 1
}
