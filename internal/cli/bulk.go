package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/alecthomas/kong"
	"github.com/schollz/progressbar/v3"

	"bitween/internal/api"
	"bitween/internal/exchange"
)

// actionCommand retries, replays or dismisses, as the command line calls it: one exchange, or all that match.
type actionCommand struct {
	ID    string `arg:"" optional:"" help:"One exchange. Left out, all that the filters match are counted."`
	Input string `placeholder:"FILE" help:"For one retry: an edited input."`
	Trial int    `placeholder:"N" help:"Do only so many of them, and show how they fare."`
	Yes   bool   `short:"y" help:"Do all of them."`
	filters
	client
}

func (c *actionCommand) Run(t *terminal, line *kong.Context) error {
	action := exchange.Action(line.Selected().Name)
	if c.Input != "" && (c.ID == "" || action != exchange.ActionRetry) {
		return errors.New("--input is for the retry of one exchange")
	}
	if c.ID != "" {
		return c.one(t, action)
	}
	r := post("/jobs")
	r.query = c.query()
	r.query.Set("action", string(action))
	job, err := fetch[api.Job](&c.client, t, r)
	if err != nil {
		return err
	}
	if job.Count == 0 && !c.JSON {
		defer c.explainNoMatch(&c.client, t)
	}
	if (c.Yes || c.Trial > 0) && job.Count > 0 {
		return c.runJob(t, job.ID, c.Trial)
	}
	return c.printJob(t, job)
}

func (c *actionCommand) one(t *terminal, action exchange.Action) (err error) {
	if action == exchange.ActionDismiss {
		_, err := c.do(t, post("/attention/"+url.PathEscape(c.ID)+"/dismiss"))
		return err
	}
	r := post("/exchanges/" + url.PathEscape(c.ID) + "/" + string(action))
	if c.Input != "" {
		if r.body, err = t.readFile(c.Input); err != nil || len(r.body) == 0 {
			return cmp.Or(err, fmt.Errorf("%s is empty", c.Input))
		}
	}
	return c.showExchange(t, r)
}

func (c *client) showExchange(t *terminal, r request) error {
	return show(c, t, r, func(e api.Exchange) { printTable(t, exchangeHeading, []api.Exchange{e}, exchangeRow) })
}

// runJob follows a job, which goes on in the hub if this is interrupted.
func (c *client) runJob(t *terminal, id string, trial int) error {
	path := "/jobs/" + url.PathEscape(id)
	r := post(path + "/start")
	if trial > 0 {
		r.query = url.Values{"trial": {fmt.Sprint(trial)}}
	}
	job, err := fetch[api.Job](c, t, r)
	progress := t.err
	if trial > 0 || c.JSON || !isTerminal(t.err) {
		progress = io.Discard
	}
	bar := progressbar.NewOptions64(max(job.Count, 1), progressbar.OptionSetWriter(progress), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	// A trial is for its results, so it waits a while for them too.
	for giveUp := time.Now().Add(15 * time.Second); err == nil && (job.State == "running" || trial > 0 && job.Results[exchange.Pending] > 0 && time.Now().Before(giveUp)); {
		time.Sleep(250 * time.Millisecond)
		job, err = fetch[api.Job](c, t, get(path))
		_ = bar.Set64(job.Done)
	}
	if _ = bar.Finish(); err != nil {
		return fmt.Errorf("job %s: %w", id, err)
	}
	return c.printJob(t, job)
}

func (c *client) printJob(t *terminal, job api.Job) error {
	if c.JSON {
		return t.printJSON(job)
	}
	results := map[string]any{}
	for status, count := range job.Results {
		results[string(status)] = count
	}
	t.printFields("Job", job.ID, "Action", job.Action, "Query", job.Query, "State", job.State, "Count", job.Count, "Done", job.Done, "Results", results)
	if job.State == "waiting" {
		fmt.Fprintf(t.out, "\nTry a few:    bitween job start %s --trial 5\nDo the rest:  bitween job start %[1]s\n", job.ID)
	} else if job.Results[exchange.Pending] > 0 {
		fmt.Fprintf(t.out, "\nSome are still pending. See how they fare: bitween job show %s\n", job.ID)
	}
	return nil
}

type jobCommands struct {
	List   jobListCommand  `cmd:"" help:"List bulk jobs, newest first."`
	Show   jobCommand      `cmd:"" help:"Show a job's progress."`
	Start  jobStartCommand `cmd:"" help:"Start a job that has been counted, and follow it."`
	Cancel jobCommand      `cmd:"" help:"Stop a job for good."`
}

type jobListCommand struct {
	paging
	client
}

func (c *jobListCommand) Run(t *terminal) error {
	return showList(&c.client, t, c.of("/jobs"), "There is no job.", "ID TIME ACTION STATE DONE COUNT QUERY", func(j api.Job) []any {
		return []any{j.ID, j.CreatedAt, j.Action, j.State, j.Done, j.Count, j.Query}
	})
}

// jobCommand shows or cancels, as the command line calls it.
type jobCommand struct {
	ID string `arg:"" help:"The job."`
	client
}

func (c *jobCommand) Run(t *terminal, line *kong.Context) error {
	r := get("/jobs/" + url.PathEscape(c.ID))
	if line.Selected().Name == "cancel" {
		r = post(r.path + "/cancel")
	}
	job, err := fetch[api.Job](&c.client, t, r)
	if err != nil {
		return err
	}
	return c.printJob(t, job)
}

type jobStartCommand struct {
	ID    string `arg:"" help:"The job."`
	Trial int    `placeholder:"N" help:"Do only so many more."`
	client
}

func (c *jobStartCommand) Run(t *terminal) error { return c.runJob(t, c.ID, c.Trial) }
