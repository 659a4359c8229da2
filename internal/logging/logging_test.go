package logging

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFloodIsCountedAndHidesNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := New(&out, "json", slog.LevelInfo)
		for n := range 1000 {
			log.With("n", n).Error("down")
		}
		log.Info("other")
		time.Sleep(interval)
		log.Error("down")
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		require.Len(t, lines, burst+2)
		require.Contains(t, lines[burst], `"msg":"other"`)
		require.Contains(t, lines[burst+1], `"msg":"down","omitted":980}`)
	})
}
