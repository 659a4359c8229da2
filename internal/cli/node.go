package cli

import (
	"fmt"
	"net/url"

	"github.com/alecthomas/kong"

	"bitween/internal/api"
)

type nodeCommands struct {
	List    nodeListCommand   `cmd:"" help:"List the nodes."`
	Disable nodeEnableCommand `cmd:"" help:"Drain a node; it then serves only the API."`
	Enable  nodeEnableCommand `cmd:"" help:"Let it consume and deliver again."`
}

type nodeListCommand struct {
	client
}

func (c *nodeListCommand) Run(t *terminal) error {
	return show(&c.client, t, get("/nodes"), func(list api.List[api.Node]) {
		printTable(t, "NAME STATE ENABLED STARTED DATA-SOURCES", list.Items, func(n api.Node) []any { return []any{n.Name, n.State, n.Enabled, n.StartedAt, n.DataSources} })
	})
}

// nodeEnableCommand enables or disables, as the command line calls it.
type nodeEnableCommand struct {
	Name string `arg:"" help:"The node."`
	client
}

func (c *nodeEnableCommand) Run(t *terminal, line *kong.Context) error {
	verb := line.Selected().Name
	return show(&c.client, t, post("/nodes/"+url.PathEscape(c.Name)+"/"+verb), func(api.Node) { fmt.Fprintf(t.out, "The node %q is %sd.\n", c.Name, verb) })
}
