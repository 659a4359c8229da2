package cli

import (
	"errors"
	"fmt"
	"os"

	"bitween/internal/catalog"
	"bitween/internal/hub"
	"bitween/internal/secret"
	"bitween/internal/store"
)

type keyCommands struct {
	Rotate rotateKeyCommand `cmd:"" help:"Encrypt the secrets with a new key: one that it adds to the .key file, or the first of BITWEEN_SECRET_KEY=\"NEW OLD\"."`
	Reset  resetKeyCommand  `cmd:"" help:"Replace a lost key and keep the messages, taking the secrets from a configuration file."`
}

type keyedStore struct {
	DB string `default:"bitween.db" help:"The SQLite file of a stopped hub, or a postgres:// URL."`
}

func (c *keyedStore) changeKey(t *terminal, change func(*store.Store, *secret.Keys) error) error {
	db, err := store.OpenExisting(t.ctx, c.DB, "key")
	if err != nil {
		return err
	}
	defer db.Close()
	keys, err := store.KeysOf(c.DB, os.Getenv("BITWEEN_SECRET_KEY"))
	if err == nil {
		err = change(db, keys)
	}
	if err != nil {
		return err
	}
	if keys.File != "" {
		fmt.Fprintf(t.out, "The secrets are now encrypted with the first key in %s. Renew your copy of that file.\n", keys.File)
	} else {
		fmt.Fprintln(t.out, "The secrets are now encrypted with the first key in BITWEEN_SECRET_KEY. Restart each node with it;\n"+
			"until then messages flow, but the configuration cannot be changed.")
	}
	fmt.Fprintln(t.out, "Earlier backups need the key that they were made with.")
	return nil
}

type rotateKeyCommand struct{ keyedStore }

func (c *rotateKeyCommand) Run(t *terminal) error {
	return c.changeKey(t, func(db *store.Store, keys *secret.Keys) error {
		from, err := db.Unlock(t.ctx, keys)
		if err != nil {
			return err
		}
		to, err := keys.Next()
		if err != nil {
			return err
		}
		if to.ID() == from.ID() {
			return errors.New("the store already uses the first key in BITWEEN_SECRET_KEY; to rotate, put a new key and a space before it; make one with: openssl rand -base64 32")
		}
		return catalog.RotateKey(t.ctx, db, from, to)
	})
}

type resetKeyCommand struct {
	File string `arg:"" help:"A configuration file with every resource that has secrets. Those that it lacks are listed."`
	keyedStore
}

func (c *resetKeyCommand) Run(t *terminal) error {
	file, err := catalog.ReadFile(c.File)
	if err != nil {
		return err
	}
	return c.changeKey(t, func(db *store.Store, keys *secret.Keys) error {
		to, err := keys.Newest()
		if err != nil {
			return err
		}
		return file.Explain(catalog.ResetKey(t.ctx, db, file.Tree, to, hub.Adapters))
	})
}
