package cli

import (
	"net/http"
	"net/url"

	"bitween/internal/api"
)

type parkedCommands struct {
	List   parkedListCommand   `cmd:"" help:"List parked messages, newest first."`
	Show   parkedShowCommand   `cmd:"" help:"Show a parked message."`
	Send   parkedSendCommand   `cmd:"" help:"Send parked messages into a gateway."`
	Delete parkedDeleteCommand `cmd:"" help:"Delete parked messages for good."`
}

type parkedListCommand struct {
	paging
	client
}

func (c *parkedListCommand) Run(t *terminal) error {
	return showList(&c.client, t, c.of("/parked"), "Nothing is parked.", "ID TIME REASON SOURCE ENDPOINT MESSAGE-ID BYTES", func(p api.Parked) []any {
		return []any{p.ID, p.CreatedAt, p.Reason, p.DataSource, p.Endpoint, p.MessageID, p.Input.Size}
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
		return c.download(t, get(path+"/"+c.File))
	}
	parked, err := showAndKeep(&c.client, t, get(path), func(p api.Parked) {
		t.printFields("Id", p.ID, "Reason", string(p.Reason)+": "+p.Detail, "Original", p.Original, "Parked", p.CreatedAt, "Gateway", p.Gateway,
			"Data source", p.DataSource, "Endpoint", p.Endpoint, "Message id", p.MessageID, "Correlation id", p.CorrelationID, "Headers", p.Headers)
	})
	if err != nil || c.JSON {
		return err
	}
	return c.printFiles(t, path, map[string]*api.File{"input": &parked.Input})
}

type parkedSendCommand struct {
	IDs     []string `arg:"" name:"id" help:"The parked messages."`
	Gateway string   `help:"Left out, the one that reads the endpoint that each came from."`
	client
}

func (c *parkedSendCommand) Run(t *terminal) error {
	return forEach(c.IDs, func(id string) error {
		r := post("/parked/" + url.PathEscape(id) + "/send")
		r.query = url.Values{"gateway": {c.Gateway}}
		return c.submit(t, r, "was "+id)
	})
}

type parkedDeleteCommand struct {
	IDs []string `arg:"" name:"id" help:"The parked messages."`
	client
}

func (c *parkedDeleteCommand) Run(t *terminal) error {
	return forEach(c.IDs, func(id string) error {
		_, err := c.do(t, request{method: http.MethodDelete, path: "/parked/" + url.PathEscape(id)})
		return err
	})
}
