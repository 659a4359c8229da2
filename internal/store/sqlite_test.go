package store

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// SQLite ignores a pragma that comes too late, or that it does not know.
func TestTheWriterHasItsSettings(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "bitween.db"))
	for pragma, want := range map[string]string{"synchronous": "2", "journal_mode": "wal", "page_size": "8192", "wal_autocheckpoint": "2000"} {
		var got string
		require.NoError(t, s.db.write(ctx, func(w writer) error { return scanOne(w, "PRAGMA "+pragma, nil, &got) }))
		require.Equal(t, want, got, pragma)
	}
}
