package format

import (
	"bytes"
	"fmt"
	"iter"
)

// withLineFeeds turns CRLF and a lone CR into LF.
func withLineFeeds(text []byte) []byte {
	for _, lineEnd := range []string{"\r\n", "\r"} {
		if bytes.Contains(text, []byte(lineEnd)) {
			text = bytes.ReplaceAll(text, []byte(lineEnd), []byte("\n"))
		}
	}
	return text
}

// filledLines gives the number and the text of each line that is not blank.
func filledLines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.SplitSeq(withLineFeeds(text), []byte("\n")) {
			number++
			line = bytes.TrimLeft(line, byteOrderMark) // left where files were joined
			if len(bytes.TrimSpace(line)) > 0 && !yield(number, line) {
				return
			}
		}
	}
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte("\n")) }

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }
