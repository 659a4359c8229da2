package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
)

type executor func(statement string, args ...any) error

// visit works beside a running hub: it takes no lock, starts no run, and neither creates nor migrates a store.
func visit(ctx context.Context, location string, do func(executor) error) error {
	at := visitFile
	if IsPostgres(location) {
		at = visitServer
	}
	if err := at(ctx, location, do); err != nil {
		return fmt.Errorf("the store %s: %w", describe(location), err)
	}
	return nil
}

var errNoStore = errors.New("there is no Bitween store there; give the hub's --db")

func requireStore(ctx context.Context, db dialect) error {
	return db.read(ctx, func(r reader) error {
		version, err := schemaVersion(db, r)
		if err == nil && version == 0 {
			return errNoStore
		}
		return err
	})
}

func visitServer(ctx context.Context, location string, do func(executor) error) error {
	s, err := connect(ctx, location)
	if err != nil {
		return err
	}
	defer func() { _ = s.disconnect() }()
	if err := requireStore(ctx, s.db); err != nil {
		return err
	}
	return do(func(statement string, args ...any) error {
		_, err := s.execute(ctx, statement, args...)
		return err
	})
}

func visitFile(ctx context.Context, path string, do func(executor) error) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrPermission) {
		return os.ErrPermission // without the path, which may be a mistyped URL with a password
	} else if err != nil {
		return errNoStore
	}
	// A busy hub leaves few gaps between its commits.
	db, _ := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?mode=rw&_pragma=busy_timeout(60000)")
	defer db.Close()
	if err := requireStore(ctx, &sqliteDB{readers: db}); err != nil {
		return err
	}
	return do(func(statement string, args ...any) error {
		_, err := db.ExecContext(ctx, statement, args...)
		return err
	})
}
