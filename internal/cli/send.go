package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"bitween/internal/api"
	"bitween/internal/exchange"
)

type sendCommand struct {
	Type  string   `arg:"" help:"The information type."`
	Files []string `arg:"" name:"file" help:"One document each; - is standard input."`
	Key   string   `help:"A dedupe key, for one file."`
	labels
	client
}

func (c *sendCommand) Run(t *terminal) error {
	if c.Key != "" && len(c.Files) > 1 {
		return errors.New("--key is for one file; with several, all but the first would count as repeats")
	}
	return forEach(c.Files, func(file string) error { return c.send(t, file) })
}

func (c *sendCommand) send(t *terminal, file string) (err error) {
	r := post("/bus/" + url.PathEscape(c.Type))
	if r.body, err = t.readFile(file); err != nil {
		return err
	}
	contentType, contentEncoding := c.of(file)
	r.header = http.Header{"Idempotency-Key": {c.Key}, "Content-Type": {contentType}, "Content-Encoding": {contentEncoding}}
	return c.submit(t, r, file)
}

// submit makes a call that stores a document.
func (c *client) submit(t *terminal, r request, label string) error {
	accepted, err := showAndKeep(c, t, r, func(accepted api.Accepted) {
		fmt.Fprintf(t.out, "%s  %-9s  %s\n", accepted.ID, cmp.Or(accepted.Status, "duplicate"), label)
	})
	if accepted.Status == exchange.Invalid {
		return fmt.Errorf("stored as invalid: %s", accepted.Error)
	}
	return err
}
