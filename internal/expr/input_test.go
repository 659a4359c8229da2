package expr

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

func TestAReaderThatPanicsFailsOnlyItsDocument(t *testing.T) {
	decoder, document := NewDecoder(nil), &exchange.Document{} // each method of a nil Reader panics
	require.ErrorContains(t, decoder.Check(&document.Message), "reading it crashed")
	_, err := decoder.Split(&document.Message, format.Split{})
	require.ErrorContains(t, err, "splitting it crashed")
	_, err = NewScope(document, decoder).Input()
	require.ErrorContains(t, err, "reading it crashed")
}
