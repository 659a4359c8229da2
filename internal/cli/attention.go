package cli

import (
	"cmp"
	"fmt"

	"bitween/internal/api"
)

type attentionCommand struct {
	paging
	client
}

func (c *attentionCommand) Run(t *terminal) error {
	list, err := showAndKeep(&c.client, t, c.of("/attention"), func(list api.List[api.Concern]) {
		printList(t, list, "Nothing needs attention.", exchangeHeading, concernRow)
	})
	if err != nil || c.JSON || list.Next == nil {
		return err
	}
	return show(&c.client, t, get("/attention/count"), func(all api.Count) { fmt.Fprintf(t.err, "%d need attention in all.\n", all.Count) })
}

func concernRow(concern api.Concern) []any {
	if p := concern.Parked; p != nil {
		return []any{p.ID, p.CreatedAt, "message from " + cmp.Or(p.Gateway, p.Endpoint), "parked", "", string(p.Reason) + ": " + p.Detail}
	}
	return exchangeRow(*cmp.Or(concern.Exchange, &api.Exchange{ID: concern.ID}))
}
