package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bitween/internal/exchange"
)

// Split says where a gateway cuts a message into documents.
type Split struct{ source string }

const (
	splitLines = "lines"
	splitRows  = "rows"
)

// UnmarshalText reads it from a configuration.
func (s *Split) UnmarshalText(text []byte) error {
	s.source = strings.TrimSpace(string(text))
	if word := strings.ToLower(s.source); word == splitLines || word == splitRows {
		s.source = word
	} else if _, isPath := s.path(); !isPath {
		return fmt.Errorf("must be lines, rows, or a path of names that ends in [], such as .[] or .batch.orders[], not %q", text)
	}
	return nil
}

// MarshalText returns it as it was written.
func (s Split) MarshalText() ([]byte, error) { return []byte(s.source), nil }

// path returns the names that lead to the list.
func (s Split) path() (names []string, isPath bool) {
	list, endsInList := strings.CutSuffix(s.source, "[]")
	names, ok := parsePath(strings.TrimSuffix(list, "."))
	return names, ok && endsInList && list != ""
}

// Fits says why messages of a format cannot be cut there.
func (s Split) Fits(reading Reading) error {
	names, isPath := s.path()
	switch reading.Format {
	case "xml":
		if !isPath || len(names) == 0 {
			return errors.New("xml is split at a repeated element; write its path from the root, such as .invoices.invoice[]")
		}
		return checkListsOfParts(orZero(reading.XML).Lists, names)
	case "csv":
		if s.source != splitRows {
			return errors.New("csv is split into its rows; write rows")
		}
	case "text":
		if s.source != splitLines {
			return errors.New("text is split into its lines; write lines")
		}
	case "binary":
		return errors.New("binary cannot be split; give the information type another format")
	default:
		if !isPath && s.source != splitLines {
			return errors.New("json is split at a list, such as .[] or .orders[]; for JSON Lines, write lines")
		}
	}
	return nil
}

// parts gathers a message's parts within the limits.
type parts struct {
	contentType string
	files       []exchange.File
	size        int
}

func (p *parts) add(body []byte) error {
	if len(p.files) == maxParts {
		return fmt.Errorf("the message has more than %d parts; send it in smaller pieces", maxParts)
	}
	p.size += len(body)
	if p.size > maxSize {
		return fmt.Errorf("the message's parts come to more than %d MiB; send it in smaller pieces", maxSize>>20)
	}
	p.files = append(p.files, exchange.File{ContentType: p.contentType, Body: slices.Clip(body)})
	return nil
}
