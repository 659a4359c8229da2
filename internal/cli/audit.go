package cli

import "bitween/internal/api"

type auditCommand struct {
	paging
	client
}

func (c *auditCommand) Run(t *terminal) error {
	return showList(&c.client, t, c.of("/audit"), "Nothing has been changed.", "AT WHO ACTION TARGET", func(e api.AuditEntry) []any {
		return []any{e.At, e.Actor, e.Action, e.Target}
	})
}
