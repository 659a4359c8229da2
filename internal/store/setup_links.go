package store

import (
	"context"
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
	return visit(ctx, location, func(execute executor) error { return execute(addLink, link.Hash, account, millis(link.ExpiresAt)) })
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
