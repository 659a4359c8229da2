package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"bitween/internal/api"
	"bitween/internal/exchange"
)

type sendCommand struct {
	Type        string   `arg:"" help:"The information type."`
	Files       []string `arg:"" name:"file" help:"One document each; - is standard input."`
	Key         string   `help:"A dedupe key, for one file."`
	ContentType string   `help:"Left out, it follows the file's extension."`
	client
}

// Run goes on past a file that fails, and fails itself if any did.
func (c *sendCommand) Run(t *terminal) error {
	if c.Key != "" && len(c.Files) > 1 {
		return errors.New("--key is for one file; with several, all but the first would count as repeats")
	}
	var failures []error
	for _, file := range c.Files {
		if err := c.send(t, file); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file, err))
		}
	}
	return errors.Join(failures...)
}

func (c *sendCommand) send(t *terminal, file string) (err error) {
	r := post("/bus/" + url.PathEscape(c.Type))
	if file == "-" {
		r.body, err = io.ReadAll(t.in)
	} else {
		r.body, err = os.ReadFile(file)
	}
	if err != nil {
		return err
	}
	r.header = http.Header{"Idempotency-Key": {c.Key}, "Content-Type": {cmp.Or(c.ContentType, mime.TypeByExtension(filepath.Ext(file)))}}
	accepted, err := fetch[api.Accepted](&c.client, t, r)
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = t.printJSON(accepted)
	default:
		fmt.Fprintf(t.out, "%s  %-9s  %s\n", accepted.ID, cmp.Or(accepted.Status, "duplicate"), file)
	}
	if accepted.Status == exchange.Invalid {
		return fmt.Errorf("stored as invalid: %s", accepted.Error)
	}
	return err
}
