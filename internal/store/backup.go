package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bitween/internal/wholefile"
)

// Backup writes one snapshot of a SQLite store to a new file. It only reads, so
// the hub's commits go on; the dedupe journal is a table like any other.
func Backup(ctx context.Context, location, file string) error {
	if IsPostgres(location) {
		return errors.New("this copies a SQLite store; back up PostgreSQL with: pg_dump --format=custom --file=FILE URL")
	}
	file, err := filepath.Abs(file) // SQLite reads a name that starts with file: as a URI
	if err == nil {
		err = requireUnused(file)
	}
	if err != nil {
		return err
	}
	return visit(ctx, location, func(execute executor) error {
		err := wholefile.Write(file, func(temporary string) error {
			defer os.Remove(temporary + "-journal") // which a full disk leaves behind
			return errors.Join(execute(`VACUUM INTO ?`, temporary), requireUnused(file))
		})
		if err != nil {
			return fmt.Errorf("cannot copy it to %s: %w", file, err)
		}
		return nil
	})
}

// requireUnused also looks for another store's log, which SQLite would apply to the copy.
func requireUnused(file string) error {
	for _, path := range []string{file, file + "-wal"} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists; remove it, or choose another name", path)
		}
	}
	return nil
}
