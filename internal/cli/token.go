package cli

import (
	"fmt"
	"net/http"
	"net/url"

	"bitween/internal/api"
	"bitween/internal/auth"
)

type tokenCommands struct {
	Create createTokenCommand `cmd:"" help:"Make an API token. It is shown once."`
	List   listTokensCommand  `cmd:"" help:"List API tokens."`
	Revoke revokeTokenCommand `cmd:"" help:"Revoke an API token."`
}

type createTokenCommand struct {
	Name      string    `arg:"" help:"What it is for."`
	Role      auth.Role `required:"" env:"-" enum:"administrator,operator,viewer" help:"administrator, operator or viewer."`
	ExpiresIn string    `default:"90d" help:"How long it works."`
	client
}

func (c *createTokenCommand) Run(t *terminal) error {
	asked := api.NewToken{Name: c.Name, Role: c.Role, ExpiresIn: c.ExpiresIn}
	return show(&c.client, t, withJSON(http.MethodPost, "/tokens", asked), func(token api.Token) { fmt.Fprintln(t.out, token.Token) })
}

type listTokensCommand struct{ client }

func (c *listTokensCommand) Run(t *terminal) error {
	return showList(&c.client, t, get("/tokens"), "There is no token.", "ID NAME ROLE CREATED-BY EXPIRES", func(token api.Token) []any {
		return []any{token.ID, token.Name, token.Role, token.CreatedBy, token.ExpiresAt}
	})
}

type revokeTokenCommand struct {
	ID string `arg:"" help:"The token's id."`
	client
}

func (c *revokeTokenCommand) Run(t *terminal) error {
	_, err := c.do(t, request{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(c.ID)})
	return err
}
