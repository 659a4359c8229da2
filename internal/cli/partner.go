package cli

import (
	"fmt"
	"net/http"
	"net/url"

	"bitween/internal/api"
)

type partnerCommands struct {
	AddKey    addKeyCommand    `cmd:"" help:"Make a key for a partner. It is shown once."`
	Keys      keysCommand      `cmd:"" help:"List a partner's keys."`
	RevokeKey revokeKeyCommand `cmd:"" help:"Revoke a key."`
}

type onePartner struct {
	Name string `arg:"" help:"The partner."`
	client
}

func (c *onePartner) keys() string { return "/partners/" + url.PathEscape(c.Name) + "/keys" }

type addKeyCommand struct{ onePartner }

func (c *addKeyCommand) Run(t *terminal) error {
	return show(&c.client, t, post(c.keys()), func(key api.PartnerKey) { fmt.Fprintln(t.out, key.Key) })
}

type keysCommand struct{ onePartner }

func (c *keysCommand) Run(t *terminal) error {
	return showList(&c.client, t, get(c.keys()), "It has no key.", "ID CREATED ENDS-IN", func(key api.PartnerKey) []any { return []any{key.ID, key.CreatedAt, key.Hint} })
}

type revokeKeyCommand struct {
	onePartner
	ID string `arg:"" help:"The key's id."`
}

func (c *revokeKeyCommand) Run(t *terminal) error {
	_, err := c.do(t, request{method: http.MethodDelete, path: c.keys() + "/" + url.PathEscape(c.ID)})
	return err
}
