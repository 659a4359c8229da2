package cli

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bitween/internal/api"
	"bitween/internal/catalog"
	"bitween/internal/hub"
	"bitween/internal/trial"
)

type tryCommand struct {
	Sample       string            `arg:"" optional:"" help:"A file with the input; - is standard input."`
	Exchange     string            `placeholder:"ID" help:"Take a stored exchange's input instead."`
	Config       string            `placeholder:"FILE" env:"-" help:"Try this file: offline with a sample, or laid over the hub's configuration with --exchange."`
	Gateway      string            `help:"The gateway that the input comes through."`
	Type         string            `help:"Or the information type on whose internal bus it comes."`
	Subscription string            `help:"Run only this subscription, whatever the routes say."`
	Partner      string            `help:"The partner who posts it."`
	Header       map[string]string `placeholder:"NAME=VALUE" help:"A header."`
	labels
	client
}

func (c *tryCommand) Run(t *terminal) error {
	if (c.Sample == "") == (c.Exchange == "") {
		return errors.New("give either a sample file or --exchange")
	}
	if c.Exchange != "" && (c.ContentType != "" || len(c.Header) > 0) {
		return errors.New("--content-type and --header are for a sample file; an exchange has its own")
	}
	result, err := c.try(t)
	if err == nil && c.JSON {
		err = t.printJSON(result)
	} else if err == nil {
		printTrial(t, result)
	}
	if err == nil && result.Fails() {
		err = errors.New("this input would not go through")
	}
	return err
}

func (c *tryCommand) try(t *terminal) (result trial.Result, err error) {
	sample := api.Sample{Entry: trial.Entry{Gateway: c.Gateway, InformationType: c.Type, Subscription: c.Subscription, Partner: c.Partner}, Exchange: c.Exchange}
	var body []byte
	if c.Sample != "" {
		if body, err = t.readFile(c.Sample); err != nil {
			return result, err
		}
		sample.InputBase64, sample.Headers = base64.StdEncoding.EncodeToString(body), c.Header
		sample.ContentType, sample.ContentEncoding = c.of(c.Sample)
	}
	if c.Config != "" {
		file, err := catalog.ReadFile(c.Config)
		if err != nil {
			return result, err
		}
		if sample.Configuration = file.Tree; c.Sample != "" {
			plan, err := file.Check(hub.Adapters)
			if err != nil {
				return result, err
			}
			return trial.Try(t.ctx, plan, sample.Entry, sample.Around(body))
		}
	}
	r := post("/try")
	if r.body, err = json.Marshal(sample); err != nil {
		return result, err
	}
	return fetch[trial.Result](&c.client, t, r)
}

func printTrial(t *terminal, result trial.Result) {
	t.printFields("Status", result.Status, "Error", result.Error, "Notes", result.Notes, "Properties", result.Properties)
	if len(result.Routes) > 0 {
		fmt.Fprintln(t.out)
		printTable(t, "SUBSCRIPTION CONDITION RESULT", result.Routes, func(route trial.Match) []any {
			verdict := "no match"
			if route.Error != "" {
				verdict = "fails"
			} else if route.Matches {
				verdict = "matches"
			}
			return []any{trial.Run{Subscription: route.Subscription, Partner: route.Partner}.Label(), route.Condition, verdict}
		})
	}
	for _, run := range result.Runs {
		fmt.Fprintf(t.out, "\n%s\n", strings.TrimSpace(run.Label()+"  "+display(run.Settings)))
		shown := cmp.Or(run.Error, "The mapping gives no result, so it is skipped.")
		if run.Output != nil {
			shown = trial.Readable(run.Output.Text)
		}
		t.printIndented(shown)
	}
	for _, part := range result.Parts {
		fmt.Fprintf(t.out, "\n--- Part %d of %d\n", part.Part, result.PartCount)
		printTrial(t, part)
	}
}
