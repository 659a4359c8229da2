package cli

import (
	"fmt"

	"bitween/internal/store"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write, which must not exist."`
	DB   string `default:"bitween.db" help:"The hub's SQLite file."`
}

func (c *backupCommand) Run(t *terminal) error {
	if err := store.Backup(t.ctx, c.DB, c.File); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Wrote %s. It holds the messages in the clear, and the secrets encrypted.\n"+
		"It does not hold the secret key, which a restore needs. Keep a copy of that somewhere else:\n"+
		"the hub's BITWEEN_SECRET_KEY if it has one, or else %s.key.\n", c.File, c.DB)
	return nil
}
