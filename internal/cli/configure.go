package cli

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"bitween/internal/api"
	"bitween/internal/catalog"
	"bitween/internal/hub"
	"bitween/internal/trial"
)

type checkCommand struct {
	File string `arg:"" help:"A configuration file."`
}

func (c *checkCommand) Run(t *terminal) error {
	file, err := catalog.ReadFile(c.File)
	if err != nil {
		return err
	}
	plan, err := file.Check(hub.Adapters)
	if err != nil {
		return err
	}
	passed, failed, err := trial.RunTests(file, plan)
	if failed > 0 {
		return fmt.Errorf("%w\n%d of %s failed", err, failed, english.Plural(passed+failed, "test", ""))
	} else if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "%s is valid: %s.\n", c.File, english.Plural(len(plan.Config), "resource", ""))
	if passed > 0 {
		fmt.Fprintf(t.out, "%s passed.\n", english.Plural(passed, "test", ""))
	}
	return nil
}

type applyCommand struct {
	File   string `arg:"" help:"A configuration file."`
	DryRun bool   `help:"Show the differences and change nothing."`
	Prune  bool   `help:"Delete the resources that the file does not have."`
	client
}

func (c *applyCommand) Run(t *terminal) error {
	file, err := catalog.ReadFile(c.File)
	if err != nil {
		return err
	}
	r := post("/apply")
	r.query = url.Values{"file": {file.Name()}, "dryRun": {strconv.FormatBool(c.DryRun)}, "prune": {strconv.FormatBool(c.Prune)}}
	if r.body, err = json.Marshal(file.Tree); err != nil {
		return err
	}
	return file.Explain(show(&c.client, t, r, func(applied api.Applied) {
		for _, change := range applied.Changes {
			fmt.Fprintf(t.out, "%s %s[%s]\n", change.Action, change.Kind, change.Name)
			if c.DryRun {
				fmt.Fprintln(t.out, printable(change.Diff, "\n"))
			}
		}
		switch count := english.Plural(len(applied.Changes), "change", ""); {
		case len(applied.Changes) == 0:
			fmt.Fprintln(t.out, "No changes.")
		case c.DryRun:
			fmt.Fprintf(t.out, "Dry run: %s not applied.\n", count)
		default:
			fmt.Fprintf(t.out, "Applied %s.\n", count)
		}
	}))
}

type exportCommand struct {
	client
}

func (c *exportCommand) Run(t *terminal) error {
	r := get("/export")
	r.query = url.Values{"json": {strconv.FormatBool(c.JSON)}}
	return c.download(t, r)
}
