package store

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A migration is NNN_name.sql for every database, then NNN_name.DIALECT.sql if there is one.
//
//go:embed migrations
var migrations embed.FS

// migrate brings the schema up to date within the caller's transaction.
func migrate(db dialect, w writer) error {
	if _, err := w.exec(`CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)`); err != nil {
		return err
	}
	version, err := schemaVersion(db, w)
	if err != nil {
		return err
	}
	for version++; len(migrationFiles(db, version)) > 0; version++ {
		for _, file := range migrationFiles(db, version) {
			script, _ := migrations.ReadFile(file)
			if _, err := w.exec(db.schema(string(script))); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		if _, err := w.exec(`INSERT INTO schema_versions VALUES (?)`, version); err != nil {
			return err
		}
	}
	return nil
}

// schemaVersion is 0 for a database that is no store yet, and fails for one that this version does not know.
func schemaVersion(db dialect, r reader) (version int, err error) {
	if tables, err := scanColumn[string](r, db.tableNames()); err != nil || !slices.Contains(tables, "schema_versions") {
		return 0, err
	}
	err = scanOne(r, `SELECT coalesce(max(version), 0) FROM schema_versions`, nil, &version)
	if version > 0 && len(migrationFiles(db, version)) == 0 {
		err = fmt.Errorf("its schema (version %d) was made by a newer Bitween; upgrade this one", version)
	}
	return version, err
}

func migrationFiles(db dialect, version int) (files []string) {
	all, _ := fs.Glob(migrations, fmt.Sprintf("migrations/%03d_*.sql", version))
	for _, file := range all {
		if strings.Count(file, ".") == 1 {
			files = append([]string{file}, files...)
		} else if strings.HasSuffix(file, "."+db.name()+".sql") {
			files = append(files, file)
		}
	}
	return files
}
