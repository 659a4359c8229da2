package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// sampleRows are looked at to find the separator and the header.
	sampleRows = 100
	// maxTitleRows bounds the rows that are passed over without a setting to say so.
	maxTitleRows = 20
	// soundFit tells a table with a faulty row from a title that happens to hold a separator.
	soundFit = 0.5
)

var (
	usualSeparators = []rune{',', ';', '\t', '|'}
	// Excel names the separator on a line of its own.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\n])"?[,;\t ]*(\n|$)`)
)

// csvLayout is one way to read the top of a file.
type csvLayout struct {
	separator rune
	sample    []csvRow
	// broken is what cut the sample short.
	broken error
	// top is the index in sample of the header or, if there is none, the first row.
	top int
}

func (l csvLayout) topRow() csvRow { return l.sample[l.top] }

// isSpaced reports whether the file is typed with a space after each separator, header and data alike.
func (l csvLayout) isSpaced() bool {
	return isProse(l.topRow()) && slices.ContainsFunc(l.sample[l.top+1:], func(row csvRow) bool {
		return slices.ContainsFunc(row.cells[1:], func(cell string) bool { return strings.HasPrefix(cell, " ") })
	})
}

// findLayout settles the separator and the header. It cuts from the text what no row can be in.
func (r csvReader) findLayout(text *csvText) (csvLayout, error) {
	separators := usualSeparators
	firstLine, _, _ := bytes.Cut(text.unread, []byte("\n"))
	if named := separatorLine.FindSubmatch(firstLine); named != nil && Separator(named[1]).character() != 0 {
		separators, *text = []rune{Separator(named[1]).character()}, text.fromLine(2)
	}
	if r.Separator != "" {
		separators = []rune{r.Separator.character()}
	}
	*text = text.fromLine(r.HeaderLine)

	var all, tables []csvLayout
	for _, separator := range separators {
		layout := r.sample(*text, separator)
		if len(layout.sample) == 0 && layout.broken == nil {
			return layout, io.EOF
		}
		all = append(all, layout)
		layout.top = r.findTop(layout.sample, 2)
		if layout.top >= 0 {
			tables = append(tables, layout)
		}
	}
	if len(tables) > 0 {
		return r.choose(tables)
	}
	// There is one column. A separator is part of its values, unless it was named or pads the first row.
	for _, layout := range all {
		if len(all) == 1 || len(layout.sample) > 0 && len(layout.sample[0].cells) > 1 {
			return r.oneColumn(layout)
		}
	}
	for _, layout := range all {
		if layout.broken != nil {
			return layout, layout.broken // it may have hidden the header
		}
	}
	return r.oneColumn(r.sample(*text, noSeparator))
}

func (r csvReader) sample(text csvText, separator rune) csvLayout {
	layout := csvLayout{separator: separator}
	rows := text.rows(separator, r.Trim)
	for cells := 0; len(layout.sample) < sampleRows && cells < maxWidth; {
		row, err := rows.next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				layout.broken = err
			}
			break
		}
		row.cells = slices.Clone(row.cells)
		layout.sample, cells = append(layout.sample, row), cells+len(row.cells)
	}
	return layout
}

// findTop returns where a table with at least that many columns starts, or -1.
func (r csvReader) findTop(sample []csvRow, columns int) int {
	if r.HeaderLine > 0 || len(r.Names) > 0 {
		sample = sample[:min(len(sample), 1)]
		return slices.IndexFunc(sample, func(row csvRow) bool { return len(row.cells) >= columns && (columns == 1 || len(r.Names) != 1) })
	}
	if len(r.Columns) > 0 {
		return slices.IndexFunc(sample, func(row csvRow) bool { return len(row.cells) >= columns && len(r.missingColumns(row)) == 0 })
	}
	// A title has one cell. Rows of more are a title only if a gap sets them apart from a wider row.
	top, widest := -1, 0
	for i, row := range sample[:min(len(sample), maxTitleRows+1)] {
		if count(row.cells, isFilled) >= columns && (top < 0 || row.afterGap && row.width() > widest && i < len(sample)-1) {
			top = i
		}
		widest = max(widest, row.width())
	}
	return top
}

// choose takes the sound table that starts highest.
func (r csvReader) choose(tables []csvLayout) (csvLayout, error) {
	compare := func(a, b csvLayout) int {
		aFit, bFit := r.fit(a), r.fit(b)
		if (aFit < soundFit) != (bFit < soundFit) {
			return cmp.Compare(bFit, aFit)
		}
		return cmp.Or(a.topRow().line-b.topRow().line, cmp.Compare(bFit, aFit))
	}
	slices.SortStableFunc(tables, compare)
	best, header := tables[0], tables[0].topRow()
	for _, other := range tables[1:] {
		// What passes for a title and a header may be the other's header and a faulty row.
		mayBeRow := other.topRow().line < header.line && strings.ContainsRune(strings.Join(header.cells, ""), other.separator)
		if mayBeRow || compare(best, other) == 0 {
			return best, atLine(header.line, fmt.Errorf("the separator could be %q or %q; set csv.separator", best.separator, other.separator))
		}
	}
	return best, r.doubt(best)
}

// fit is the share of the sampled rows that suit the header, or zero if the first does not.
func (r csvReader) fit(l csvLayout) float64 {
	rows, width := l.sample[l.top+1:], l.topRow().width()
	if len(r.Names) > 0 {
		rows, width = l.sample, len(r.Names)
	}
	suits := func(row csvRow) bool {
		return row.width() <= width && (len(row.cells) >= width || r.RaggedRows && len(row.cells) > 1)
	}
	switch {
	case len(rows) == 0 && l.broken == nil:
		return soundFit
	case len(rows) == 0 || !suits(rows[0]):
		return 0
	}
	return float64(count(rows, suits)) / float64(len(rows))
}

func (r csvReader) oneColumn(l csvLayout) (csvLayout, error) {
	l.top = r.findTop(l.sample, 1)
	switch {
	case l.top < 0 && l.broken != nil:
		return l, l.broken
	case len(l.sample) == 0:
		return l, io.EOF
	case l.top < 0:
		closest := slices.MinFunc(l.sample, func(a, b csvRow) int { return len(r.missingColumns(a)) - len(r.missingColumns(b)) })
		return l, atLine(closest.line, errMissingColumns(r.missingColumns(closest)))
	case r.knowsHeader() || len(l.sample) < 3:
	case remark.MatchString(l.sample[0].cells[0]), l.sample[1].afterGap && !looksLikeData(l.sample[1]):
		return l, errUnclearHeader(l.sample[0], "a title or the name of the only column")
	}
	return l, r.doubt(l)
}

func (r csvReader) knowsHeader() bool {
	return r.HeaderLine > 0 || len(r.Names) > 0 || len(r.Columns) > 0
}

func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
