package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"bitween/internal/store"
)

type copyCommand struct {
	From string `arg:"" help:"The SQLite file. Stop its hub first."`
	To   string `arg:"" help:"The postgres:// URL of an empty database."`
}

func (c *copyCommand) Run(t *terminal) error {
	if store.IsPostgres(c.From) || !store.IsPostgres(c.To) {
		return errors.New("give a SQLite file, then a URL that starts with postgres://")
	}
	if _, err := os.Stat(c.From); err != nil {
		return err
	}
	from, err := store.Open(t.ctx, c.From, "copy")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := store.Open(t.ctx, c.To, "copy")
	if err != nil {
		return err
	}
	defer to.Close()

	var bar *progressbar.ProgressBar
	err = from.CopyTo(t.ctx, to, func(done, total int64) {
		if bar == nil {
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(t.err), progressbar.OptionSetDescription("Copying rows"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(200*time.Millisecond))
		}
		_ = bar.Set64(done)
	})
	if bar != nil {
		fmt.Fprintln(t.err)
	}
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	fmt.Fprintf(t.out, "Copied. Start each node with that URL as --db, and with BITWEEN_SECRET_KEY as it was, or else set to the content of %s.key.\n"+
		"Do not serve %[1]s again: its pending deliveries would be sent twice.\n", c.From)
	return nil
}
