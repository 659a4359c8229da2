package cli

import (
	"cmp"

	"bitween/internal/api"
)

type attentionCommand struct {
	paging
	client
}

func (c *attentionCommand) Run(t *terminal) error {
	return showList(&c.client, t, c.of("/attention"), "Nothing needs attention.", exchangeHeading, func(concern api.Concern) []any {
		if p := concern.Parked; p != nil {
			return []any{p.ID, p.CreatedAt, "message from " + cmp.Or(p.Gateway, p.Endpoint), "parked", "", string(p.Reason) + ": " + p.Detail}
		}
		return exchangeRow(*cmp.Or(concern.Exchange, &api.Exchange{ID: concern.ID}))
	})
}
