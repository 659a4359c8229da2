package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"time"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const addLink = `INSERT INTO setup_links (hash, account, expires_at) VALUES (?, ?, ?)`

// AddFirstLink stores a link that works only while there is no account.
func (s *Store) AddFirstLink(ctx context.Context, link auth.Credential) error {
	return s.db.write(ctx, func(w writer) error {
		if _, err := w.exec(`DELETE FROM setup_links WHERE expires_at <= ?`, millis(time.Now())); err != nil {
			return err
		}
		_, err := w.exec(addLink, link.Hash, nil, millis(link.ExpiresAt))
		return err
	})
}

// AddRecoveryLink stores a link for one account. It starts no run and does not
// take SQLite's lock file, so it works beside a running hub.
func AddRecoveryLink(ctx context.Context, location, account string, link auth.Credential) error {
	execute := executeOnFile
	if IsPostgres(location) {
		execute = executeOnServer
	}
	if err := execute(ctx, location, addLink, link.Hash, account, millis(link.ExpiresAt)); err != nil {
		return fmt.Errorf("the store %s: %w; give the hub's --db", describe(location), err)
	}
	return nil
}

func executeOnServer(ctx context.Context, location, query string, args ...any) error {
	s, err := connect(ctx, location)
	if err != nil {
		return err
	}
	defer func() { _ = s.disconnect() }()
	_, err = s.execute(ctx, query, args...)
	return err
}

func executeOnFile(ctx context.Context, path, query string, args ...any) error {
	if _, err := os.Stat(path); err != nil {
		return os.ErrNotExist // without the path, which may be a mistyped URL with a password
	}
	// A busy hub leaves few gaps between its commits.
	db, _ := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?mode=rw&_pragma=busy_timeout(60000)")
	defer db.Close()
	_, err := db.ExecContext(ctx, query, args...)
	return err
}

// LinkAccount is the account that a link is for, or empty for the first. It
// fails with exchange.ErrNotFound for a link that no longer works.
func (s *Store) LinkAccount(ctx context.Context, hash []byte) (account string, err error) {
	err = s.db.read(ctx, func(r reader) error {
		account, err = linkAccount(r, hash)
		return err
	})
	return account, err
}

func linkAccount(r reader, hash []byte) (account string, err error) {
	err = scanOne(r, `SELECT account FROM setup_links WHERE hash = ? AND expires_at > ? AND (account IS NOT NULL OR NOT EXISTS (SELECT 1 FROM accounts))`,
		[]any{hash, millis(time.Now())}, intoText(&account))
	return account, err
}

// UseLink makes or resets an administrator, logs it in, and ends every link for it.
func (s *Store) UseLink(ctx context.Context, hash []byte, a auth.Account, session auth.Credential) error {
	return s.changeAccounts(ctx, func(w writer) error {
		action := "set-up"
		if account, err := linkAccount(w, hash); err != nil {
			return err
		} else if account == a.Name {
			action = "recover"
		} else if account != "" {
			return exchange.ErrNotFound
		}
		if _, err := w.exec(`DELETE FROM setup_links WHERE account IS NULL OR account = ? OR expires_at <= ?`, a.Name, millis(time.Now())); err != nil {
			return err
		}
		if err := s.putAccount(w, auth.Caller{Name: a.Name}, action, a); err != nil {
			return err
		}
		return startSession(w, a.Name, session)
	})
}
