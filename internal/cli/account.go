package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/term"

	"bitween/internal/api"
	"bitween/internal/auth"
	"bitween/internal/store"
)

type accountCommands struct {
	List    listAccountsCommand  `cmd:"" help:"List accounts."`
	Set     setAccountCommand    `cmd:"" help:"Make an account, or change its role or password."`
	Delete  deleteAccountCommand `cmd:"" help:"Delete an account."`
	Recover recoverCommand       `cmd:"" help:"Print a link that makes or resets an administrator. It needs the store, and no token."`
}

type listAccountsCommand struct{ client }

func (c *listAccountsCommand) Run(t *terminal) error {
	return showList(&c.client, t, get("/accounts"), "There is no account.", "NAME ROLE LOGIN LAST-LOGIN", func(a api.Account) []any {
		login := "password"
		if a.OIDC {
			login = "OpenID Connect"
		}
		return []any{a.Name, a.Role, login, a.LastLoginAt}
	})
}

type oneAccount struct {
	Name string `arg:"" help:"The account."`
	client
}

func (c *oneAccount) path() string { return "/accounts/" + url.PathEscape(c.Name) }

type setAccountCommand struct {
	oneAccount
	Role     auth.Role `required:"" env:"-" enum:"administrator,operator,viewer" help:"administrator, operator or viewer."`
	Password bool      `env:"-" help:"Ask for a password, or read it from standard input."`
}

func (c *setAccountCommand) Run(t *terminal) (err error) {
	change := api.AccountChange{Role: c.Role}
	if c.Password {
		if change.Password = t.readPassword(); change.Password == "" {
			return errors.New("no password was given")
		}
	}
	return show(&c.client, t, withJSON(http.MethodPut, c.path(), change), func(a api.Account) { t.printFields("Name", a.Name, "Role", a.Role) })
}

func (t *terminal) readPassword() string {
	if file, ok := t.in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(t.err, "Password: ")
		defer fmt.Fprintln(t.err)
		password, _ := term.ReadPassword(int(file.Fd()))
		return string(password)
	}
	lines := bufio.NewScanner(t.in)
	lines.Scan()
	return lines.Text()
}

func withJSON(method, path string, body any) request {
	encoded, _ := json.Marshal(body)
	return request{method: method, path: path, header: http.Header{"Content-Type": {"application/json"}}, body: encoded}
}

type deleteAccountCommand struct{ oneAccount }

func (c *deleteAccountCommand) Run(t *terminal) error {
	_, err := c.do(t, request{method: http.MethodDelete, path: c.path()})
	return err
}

type recoverCommand struct {
	Name      string `arg:"" help:"The account, which need not exist."`
	DB        string `default:"bitween.db" help:"The hub's SQLite file, or its postgres:// URL."`
	PublicURL string `placeholder:"URL" help:"The hub's address as browsers see it. Left out, BITWEEN_URL or http://127.0.0.1:8080."`
}

func (c *recoverCommand) Run(t *terminal) error {
	name, err := auth.AccountName(c.Name)
	if err != nil {
		return fmt.Errorf("the name %w", err)
	}
	link, kept := auth.NewLink(cmp.Or(c.PublicURL, os.Getenv("BITWEEN_URL"), "http://127.0.0.1:8080"))
	if err := store.AddRecoveryLink(t.ctx, c.DB, name, kept); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Open this within an hour to make %s an administrator with a new password. It works once:\n\n  %s\n\n", name, link)
	return nil
}
