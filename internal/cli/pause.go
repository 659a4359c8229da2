package cli

import (
	"fmt"
	"net/url"

	"github.com/alecthomas/kong"

	"bitween/internal/catalog"
)

type gatewayCommands struct {
	Pause  pauseCommand `cmd:"" help:"Stop a gateway from taking messages."`
	Resume pauseCommand `cmd:"" help:"Let it take messages again."`
}

// pauseCommand pauses or resumes, as the command line calls it.
type pauseCommand struct {
	Name string `arg:"" help:"Its name."`
	client
}

var kindOfCommand = map[string]*catalog.Kind{"source": catalog.DataSources, "gateway": catalog.BusGateways, "subscription": catalog.Subscriptions}

func (c *pauseCommand) Run(t *terminal, line *kong.Context) error {
	kind, verb := kindOfCommand[line.Selected().Parent.Name], line.Selected().Name
	if kind == catalog.BusGateways {
		if _, err := c.do(t, get("/"+catalog.APIGateways.Path+"/"+url.PathEscape(c.Name))); err == nil {
			kind = catalog.APIGateways
		}
	}
	return show(&c.client, t, post("/"+kind.Path+"/"+url.PathEscape(c.Name)+"/"+verb), func(map[string]any) {
		fmt.Fprintf(t.out, "The %s is %sd.\n", catalog.Ref{Kind: kind, Name: c.Name}, verb)
	})
}
