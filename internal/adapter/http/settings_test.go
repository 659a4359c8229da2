package http

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/spec"
)

func TestNoDocumentChoosesTheHost(t *testing.T) {
	for _, url := range []string{`\(.url)`, `https://\(.host)/`, `https://a.example\(.path)`, `https://a.example:\(.port)/`} {
		require.ErrorContains(t, spec.Decode(map[string]any{"url": url}, new(Settings)).Err(), "only in its path and query", url)
	}
}
