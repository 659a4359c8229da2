package cli

import (
	"net/url"

	"bitween/internal/api"
)

type parkedCommands struct {
	List parkedListCommand `cmd:"" help:"List parked messages, newest first."`
	Show parkedShowCommand `cmd:"" help:"Show a parked message."`
}

type parkedListCommand struct {
	paging
	client
}

func (c *parkedListCommand) Run(t *terminal) error {
	r := get("/parked")
	r.query = c.addTo(url.Values{})
	return show(&c.client, t, r, func(list api.List[api.Parked]) {
		printList(t, list, "Nothing is parked.", "ID TIME REASON SOURCE ENDPOINT MESSAGE-ID BYTES", func(p api.Parked) []any {
			return []any{p.ID, p.CreatedAt, p.Reason, p.DataSource, p.Endpoint, p.MessageID, p.Input.Size}
		})
	})
}

type parkedShowCommand struct {
	ID   string `arg:"" help:"The parked message."`
	File string `enum:",input" default:"" placeholder:"input" help:"Print only its body, byte for byte."`
	client
}

func (c *parkedShowCommand) Run(t *terminal) error {
	path := "/parked/" + url.PathEscape(c.ID)
	if c.File != "" {
		return c.download(t, path+"/"+c.File)
	}
	var p api.Parked
	if err := show(&c.client, t, get(path), func(found api.Parked) { p = found }); err != nil || c.JSON {
		return err
	}
	t.printFields("Id", p.ID, "Reason", string(p.Reason)+": "+p.Detail, "Original", p.Original, "Parked", p.CreatedAt, "Gateway", p.Gateway,
		"Data source", p.DataSource, "Endpoint", p.Endpoint, "Message id", p.MessageID, "Correlation id", p.CorrelationID, "Headers", p.Headers)
	return c.printFiles(t, path, map[string]*api.File{"input": &p.Input})
}
