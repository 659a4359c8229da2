package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

type exchangeCommands struct {
	List    exchangeListCommand   `cmd:"" help:"List exchanges, newest first."`
	Count   exchangeCountCommand  `cmd:"" help:"Count exchanges."`
	Show    exchangeShowCommand   `cmd:"" help:"Show an exchange and its whole journey."`
	Retry   actionCommand         `cmd:"" help:"Try failed deliveries again now; route invalid or unrouted documents again."`
	Replay  actionCommand         `cmd:"" help:"Do again what has succeeded, under new message ids."`
	Dismiss actionCommand         `cmd:"" help:"Take exchanges, or a parked message, off what needs attention."`
	Cancel  exchangeCancelCommand `cmd:"" help:"Call off a pending delivery, such as a scheduled retry."`
}

type filters struct {
	Query          string   `short:"q" placeholder:"TEXT" help:"Any id, or the value of any promoted property."`
	Kind           string   `help:"document or delivery."`
	Status         string   `help:"routed, unrouted, invalid or split; pending, succeeded, rejected, failed or skipped."`
	Type           string   `help:"An information type."`
	Gateway        string   `help:"A gateway."`
	DataSource     string   `help:"The data source that it came from."`
	Subscription   string   `help:"A subscription."`
	Partner        string   `help:"A partner."`
	NeedsAttention bool     `help:"Only what needs attention."`
	Scheduled      bool     `help:"Only pending retries."`
	Waiting        bool     `help:"Only deliveries that wait for an earlier one of their order key."`
	MessageID      string   `help:"The id that it came or went with."`
	CorrelationID  string   `help:"A correlation id."`
	Property       []string `short:"p" sep:"none" placeholder:"NAME:VALUE" help:"A promoted property."`
	Since          moment   `placeholder:"TIME" help:"A time, a date, or how long ago: 2027-01-02T15:04:05Z, 2027-01-02, 2h."`
	Until          moment   `placeholder:"TIME" help:"Likewise."`
}

func (f *filters) query() url.Values {
	only := func(wanted bool) []string {
		if wanted {
			return []string{"true"}
		}
		return nil
	}
	return url.Values{
		"q": {f.Query}, "partner": {f.Partner}, "needsAttention": only(f.NeedsAttention), "scheduled": only(f.Scheduled), "waiting": only(f.Waiting),
		"kind": {f.Kind}, "status": {f.Status}, "informationType": {f.Type}, "gateway": {f.Gateway}, "dataSource": {f.DataSource},
		"subscription": {f.Subscription}, "messageId": {f.MessageID}, "correlationId": {f.CorrelationID},
		"property": f.Property, "since": {string(f.Since)}, "until": {string(f.Until)},
	}
}

// moment is a point in time, in the form that the API takes.
type moment string

func (m *moment) UnmarshalText(text []byte) error {
	var ago spec.Duration
	if ago.UnmarshalText(text) == nil {
		*m = moment(time.Now().Add(-ago.Std()).Format(time.RFC3339Nano))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, string(text), time.Local); err == nil {
			*m = moment(at.Format(time.RFC3339Nano))
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it like 2027-01-02T15:04:05Z, 2027-01-02 or 2h", text)
}

type exchangeListCommand struct {
	filters
	paging
	client
}

func (c *exchangeListCommand) Run(t *terminal) error {
	r := c.of("/exchanges")
	maps.Copy(r.query, c.query())
	return show(&c.client, t, r, func(list api.List[api.Exchange]) {
		printList(t, list, "No exchange matches.", exchangeHeading, exchangeRow)
		if len(list.Items) == 0 {
			c.explainNoMatch(&c.client, t)
		}
	})
}

const exchangeHeading = "ID TIME STEP STATUS PROPERTIES DETAIL"

func exchangeRow(e api.Exchange) []any {
	step, detail := e.InformationType+" from "+cmp.Or(e.Gateway, "the bus"), e.Error
	if e.Kind == exchange.KindDelivery {
		if step = e.Subscription; e.Attempt > 1 {
			step += fmt.Sprintf(" #%d", e.Attempt)
		}
	}
	switch {
	case e.WaitsFor != "":
		detail = "waits for " + e.WaitsFor
	case e.Status == exchange.Pending && e.DueAt.IsZero():
		detail = "its gateway is paused"
	case e.Status == exchange.Pending:
		detail = "due " + display(e.DueAt)
	}
	return []any{e.ID, e.CreatedAt, step, e.Status, e.Properties, detail}
}

type exchangeCountCommand struct {
	filters
	client
}

func (c *exchangeCountCommand) Run(t *terminal) error {
	r := get("/exchanges/count")
	r.query = c.query()
	return show(&c.client, t, r, func(count api.Count) {
		fmt.Fprintln(t.out, count.Count)
		if count.Count == 0 {
			c.explainNoMatch(&c.client, t)
		}
	})
}

type exchangeShowCommand struct {
	ID   string `arg:"" help:"The exchange."`
	File string `enum:",input,output,response" default:"" placeholder:"input|output|response" help:"Print only this file, byte for byte."`
	client
}

func (c *exchangeShowCommand) Run(t *terminal) error {
	path := "/exchanges/" + url.PathEscape(c.ID)
	if c.File != "" {
		return c.download(t, get(path+"/"+c.File))
	}
	shown, err := showAndKeep(&c.client, t, get(path), func(e api.Exchange) { printExchange(t, e) })
	if err != nil || c.JSON {
		return err
	}
	if err := c.printFiles(t, path, map[string]*api.File{"input": &shown.Input, "output": shown.Output, "response": shown.Response}); err != nil {
		return err
	}
	journey := get("/exchanges")
	journey.query = url.Values{"journey": {shown.Journey}, "limit": {"1000"}}
	return show(&c.client, t, journey, func(list api.List[api.Exchange]) {
		fmt.Fprintln(t.out)
		slices.Reverse(list.Items)
		printTable(t, exchangeHeading, list.Items, exchangeRow)
	})
}

func printExchange(t *terminal, e api.Exchange) {
	t.printFields("Id", e.ID, "Kind", e.Kind, "Status", e.Status, "Error", e.Error, "Notes", e.Notes, "Type", e.InformationType,
		"Subscription", e.Subscription, "Partner", e.Partner, "Retry of", e.RetryOf, "Follows", e.Parent, "Waits for", e.WaitsFor, "Created", e.CreatedAt, "Due", e.DueAt, "Finished", e.FinishedAt,
		"Gateway", e.Gateway, "Data source", e.DataSource, "Endpoint", e.Endpoint, "Message id", e.MessageID,
		"Correlation id", e.CorrelationID, "Properties", e.Properties, "Headers", e.Headers)
}

// printFiles shows the files that are short text, and says how to get the others.
func (c *client) printFiles(t *terminal, path string, files map[string]*api.File) error {
	const longestShown = 4 << 10
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		if file == nil {
			continue
		}
		fmt.Fprintf(t.out, "\n%s (%s, %s)\n", name, humanize.IBytes(uint64(file.Size)), display(cmp.Or(file.ContentType, "no content type")))
		shown := "Print it with --file " + name
		if file.Size <= longestShown {
			body, err := c.do(t, get(path+"/"+name))
			if err != nil {
				return err
			}
			if utf8.Valid(body) {
				shown = string(body)
			}
		}
		t.printIndented(shown)
	}
	return nil
}

type exchangeCancelCommand struct {
	ID string `arg:"" help:"A pending delivery."`
	client
}

func (c *exchangeCancelCommand) Run(t *terminal) error {
	return c.showExchange(t, post("/exchanges/"+url.PathEscape(c.ID)+"/cancel"))
}
