package api

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// Account is a person who can log in.
type Account struct {
	Name        string    `json:"name"`
	Role        auth.Role `json:"role" enum:"administrator,operator,viewer"`
	OIDC        bool      `json:"oidc" doc:"It has no password, and logs in by OpenID Connect."`
	CreatedAt   time.Time `json:"createdAt"`
	LastLoginAt time.Time `json:"lastLoginAt,omitzero"`
}

func showAccount(a *auth.Account) Account {
	return Account{a.Name, a.Role, a.PasswordHash == "", a.CreatedAt, a.LastLoginAt}
}

// AccountChange makes or changes an account.
type AccountChange struct {
	Role     auth.Role `json:"role" enum:"administrator,operator,viewer"`
	Password string    `json:"password,omitempty" minLength:"10" maxLength:"1000" doc:"Left out, it stays as it is; a new account then logs in by OpenID Connect, with its name as the email address."`
}

type putAccountInput struct {
	ByName
	Body AccountChange
}

type passwordInput struct {
	Upload
	Body struct {
		Current  string `json:"current"`
		Password string `json:"password" minLength:"10" maxLength:"1000"`
	}
}

func (s *Server) registerAccounts(routes huma.API) {
	handle(routes, needs(auth.Administrator, call("GET /accounts", "list-accounts", "List accounts by name")), func(ctx context.Context, _ *struct{}) (List[Account], error) {
		accounts, err := s.Store.Accounts(ctx)
		return listOf(accounts, len(accounts), showAccount, nil), err
	})
	handle(routes, call("PUT /accounts/{name}", "put-account", "Make an account, or change its role or password"), s.putAccount)
	handleRaw(routes, call("DELETE /accounts/{name}", "delete-account", "Delete an account and end its sessions"), func(ctx context.Context, in *ByName) (*struct{}, error) {
		name, _ := auth.AccountName(in.Name)
		return nil, aboutAccount(in.Name, s.Store.DeleteAccount(ctx, name))
	})
	handleRaw(routes, needs(auth.Viewer, call("POST /me/password", "change-password", "Change one's own password, and end one's other sessions")), s.changePassword)
}

func (s *Server) putAccount(ctx context.Context, in *putAccountInput) (Account, error) {
	account, err := newAccount(ctx, in.Name, in.Body.Role, in.Body.Password)
	if err != nil {
		return Account{}, err
	}
	if in.Body.Password == "" && !strings.Contains(account.Name, "@") {
		if _, err := s.Store.Account(ctx, account.Name); errors.Is(err, exchange.ErrNotFound) {
			return Account{}, invalid("password", "a new account needs one, unless its name is an email address for OpenID Connect")
		}
	}
	if err = s.Store.PutAccount(ctx, account); err == nil {
		account, err = s.Store.Account(ctx, account.Name)
	}
	return showAccount(&account), aboutAccount(in.Name, err)
}

func (s *Server) changePassword(ctx context.Context, in *passwordInput) (*struct{}, error) {
	caller := auth.CallerOf(ctx)
	if caller.Session == nil {
		return nil, huma.Error409Conflict("a token has no password")
	}
	var hash string
	account, err := s.checkPassword(ctx, in.Upload, caller.Name, in.Body.Current)
	if err == nil {
		hash, err = auth.HashPassword(ctx, in.Body.Password)
	}
	if err == nil {
		err = s.Store.ChangePassword(ctx, account, hash)
	}
	return nil, ifMissing(err, invalid("current", "is not this account's password"))
}

func newAccount(ctx context.Context, name string, role auth.Role, password string) (a auth.Account, err error) {
	if a.Name, err = auth.AccountName(name); err != nil {
		return a, invalid("name", err.Error())
	}
	if a.Role = role; password != "" {
		a.PasswordHash, err = auth.HashPassword(ctx, password)
	}
	return a, err
}

func aboutAccount(name string, err error) error {
	if err != nil {
		return fmt.Errorf("account %q: %w", name, err)
	}
	return nil
}

func invalid(field, message string) error { return spec.Problems{{Path: field, Message: message}} }
