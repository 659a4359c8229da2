package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// noSeparator stands in for the separator of a file with one column, since encoding/csv needs one.
const noSeparator = '\x1F'

// Separator is the character between cells, or its name.
type Separator string

var namedSeparators = map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "pipe": '|'}

// UnmarshalText reads it from a configuration.
func (s *Separator) UnmarshalText(text []byte) error {
	*s = Separator(text)
	if s.character() == 0 {
		return fmt.Errorf("must be comma, semicolon, tab, pipe, or one ASCII character that is not a letter, digit or quote, not %q", text)
	}
	return nil
}

// character returns zero if there is none.
func (s Separator) character() rune {
	if len(s) == 1 && s[0] < utf8.RuneSelf {
		if r := rune(s[0]); r != '"' && r != '\r' && r != '\n' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return r
		}
	}
	return namedSeparators[strings.ToLower(string(s))]
}

// csvRow is a row that is not blank.
type csvRow struct {
	cells []string
	line  int
	// afterGap is whether a blank row stands right above it.
	afterGap bool
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

// width leaves out the blank cells at the end.
func (r csvRow) width() int {
	width := len(r.cells)
	for width > 0 && !isFilled(r.cells[width-1]) {
		width--
	}
	return width
}

// csvText is CSV whose lines end in LF.
type csvText struct {
	unread []byte
	// linesAbove were cut from its start.
	linesAbove int
}

func (t csvText) fromLine(number int) csvText {
	for ; t.linesAbove < number-1 && len(t.unread) > 0; t.linesAbove++ {
		_, t.unread, _ = bytes.Cut(t.unread, []byte("\n"))
	}
	return t
}

// csvRows reads the rows of a text, and passes over blank ones.
type csvRows struct {
	csvText
	reader *csv.Reader
	guard  widthGuard
}

// rows passes over the spaces before each cell if spaced is set.
func (t csvText) rows(separator rune, spaced bool) *csvRows {
	r := &csvRows{csvText: t, guard: widthGuard{unread: t.unread, mark: []byte{byte(separator)}}}
	r.reader = csv.NewReader(&r.guard)
	r.reader.Comma, r.reader.FieldsPerRecord, r.reader.ReuseRecord = separator, -1, true
	r.reader.LazyQuotes = true // for 5" nail; checkQuotes refuses what else it lets through
	r.reader.TrimLeadingSpace = spaced && !unicode.IsSpace(separator)
	return r
}

// next returns io.EOF at the end. The row's cells last until the next call.
func (r *csvRows) next() (csvRow, error) {
	for afterGap := false; ; afterGap = true {
		start := r.reader.InputOffset()
		r.guard.seen = 0
		cells, err := r.reader.Read()
		if errors.Is(err, io.EOF) {
			return csvRow{}, io.EOF
		}
		consumed := r.unread[start:r.reader.InputOffset()]
		written := bytes.TrimLeft(consumed, "\n")
		if err == nil {
			err = r.checkQuotes(written, cells)
		}
		if err != nil {
			return csvRow{}, atLine(r.linesAbove+1+lineBreaks(r.unread[:int(start)+len(consumed)-len(written)]), err)
		}
		if !slices.ContainsFunc(cells, isFilled) {
			continue
		}
		line, _ := r.reader.FieldPos(0)
		return csvRow{cells, r.linesAbove + line, afterGap || len(written) < len(consumed)}, nil
	}
}

// checkQuotes makes sure that each quoted cell was written by the rules. Read
// lazily, one that is not closed would swallow the rows below it.
func (r *csvRows) checkQuotes(written []byte, cells []string) error {
	if bytes.IndexByte(written, '"') < 0 {
		return nil
	}
	for i, cell := range cells {
		if r.reader.TrimLeadingSpace {
			written = bytes.TrimLeftFunc(written, unicode.IsSpace)
		}
		if hasPrefix(written, `"`) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		if !hasPrefix(written, cell) {
			return fmt.Errorf("cell %d starts with a quote but does not end with one; double each quote inside it, or set csv.separator if the cells were cut wrongly", i+1)
		}
		written = written[min(len(cell)+1, len(written)):]
	}
	return nil
}
