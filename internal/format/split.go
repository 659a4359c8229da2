package format

import (
	"errors"

	"bitween/internal/exchange"
)

// Split says where a gateway cuts a message into documents.
type Split struct{ source string }

// UnmarshalText reads it from a configuration.
func (s *Split) UnmarshalText(text []byte) error {
	s.source = string(text)
	return nil
}

// MarshalText returns it as it was written.
func (s Split) MarshalText() ([]byte, error) { return []byte(s.source), nil }

var errNoParts = errors.New("this format cannot be split")

// Fits says why messages of a format cannot be cut there.
func (s Split) Fits(Reading) error { return errNoParts }

func (jsonFormat) Split(*exchange.Message, Split) ([]exchange.File, error)   { return nil, errNoParts }
func (textFormat) Split(*exchange.Message, Split) ([]exchange.File, error)   { return nil, errNoParts }
func (binaryFormat) Split(*exchange.Message, Split) ([]exchange.File, error) { return nil, errNoParts }
