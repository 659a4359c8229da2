// Package cli is the bitween command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type commands struct {
	Serve  serveCommand  `cmd:"" group:"Run a hub" help:"Run the hub, with its API and console."`
	Ready  readyCommand  `cmd:"" group:"Run a hub" help:"Exit with 0 if a hub is ready, for health checks."`
	Node   nodeCommands  `cmd:"" group:"Run a hub" help:"List, drain and enable nodes."`
	Backup backupCommand `cmd:"" group:"Run a hub" help:"Copy a SQLite store, even while its hub runs."`
	Key    keyCommands   `cmd:"" group:"Run a hub" help:"Rotate the secret key, or replace a lost one."`
	Copy   copyCommand   `cmd:"" group:"Run a hub" help:"Move a SQLite installation into PostgreSQL."`

	Check  checkCommand   `cmd:"" group:"Configure" help:"Validate a configuration file and run its tests, offline."`
	Try    tryCommand     `cmd:"" group:"Configure" help:"Show what would become of a message, delivering nothing."`
	Apply  applyCommand   `cmd:"" group:"Configure" help:"Apply a configuration file, all or nothing."`
	Export exportCommand  `cmd:"" group:"Configure" help:"Print the configuration, with its secrets hidden."`
	Policy policyCommands `cmd:"" group:"Configure" help:"Preview what a retry policy does with a failure."`

	Attention attentionCommand `cmd:"" group:"Find and mend messages" help:"List what went wrong and waits for a person."`
	Exchange  exchangeCommands `cmd:"" group:"Find and mend messages" help:"Find, retry and replay documents and their deliveries."`
	Parked    parkedCommands   `cmd:"" group:"Find and mend messages" help:"Deal with messages that could not become documents."`
	Job       jobCommands      `cmd:"" group:"Find and mend messages" help:"Follow or cancel a bulk retry, replay or dismissal."`
	Send      sendCommand      `cmd:"" group:"Find and mend messages" help:"Send files into the hub as new documents."`

	Status       statusCommand        `cmd:"" group:"Watch and pause" help:"Show the state of every data source, gateway and subscription."`
	Source       sourceCommands       `cmd:"" group:"Watch and pause" help:"Test, watch and pause a broker or database."`
	Gateway      gatewayCommands      `cmd:"" group:"Watch and pause" help:"Pause and resume a way in."`
	Subscription subscriptionCommands `cmd:"" group:"Watch and pause" help:"Watch and pause a way out, or have it poll now."`

	Account accountCommands `cmd:"" group:"Access" help:"Manage accounts, and recover from a lost password."`
	Token   tokenCommands   `cmd:"" group:"Access" help:"Make and revoke API tokens."`
	Partner partnerCommands `cmd:"" group:"Access" help:"Make and revoke partners' keys."`
	Audit   auditCommand    `cmd:"" group:"Access" help:"List who changed what. --json adds before and after."`

	Version    versionCommand    `cmd:"" group:"This program" help:"Print its version; so does --version."`
	Completion completionCommand `cmd:"" group:"This program" help:"Print a completion script for bash, zsh or fish."`
}

const description = `An integration hub that never loses a message.

Start with "bitween serve". Most other commands talk to a running hub, at BITWEEN_URL and with BITWEEN_TOKEN.`

// terminal is what a command runs in.
type terminal struct {
	ctx      context.Context
	in       io.Reader
	out, err io.Writer
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	parser := kong.Must(&commands{}, kong.Name("bitween"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.DefaultEnvars("BITWEEN"), kong.PostBuild(limitEnvironment),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	kongplete.Complete(parser) // answers and exits if a shell is asking
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	case args[0] == "--version":
		args = slices.Concat([]string{"version"}, args[1:])
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(stderr, "bitween: %s (see bitween --help)\n", err)
		return 2
	}
	if err := command.Run(&terminal{ctx, stdin, stdout, stderr}); err != nil {
		fmt.Fprintln(stderr, printable(err.Error(), "\n"))
		return 1
	}
	return 0
}

// limitEnvironment leaves variables to serve's flags and to those that say where the hub is.
// Otherwise a stray BITWEEN_KEY would make duplicates of all that is sent, and BITWEEN_YES would answer for a person.
func limitEnvironment(parser *kong.Kong) error {
	everywhere := []string{"url", "token", "ca-file", "db", "public-url"}
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if command, ok := node.(*kong.Node); ok && command.Name == "serve" {
			return nil
		}
		if flag, ok := node.(*kong.Flag); ok && !slices.Contains(everywhere, flag.Name) {
			flag.Envs, flag.Tag.Envs = nil, nil
		}
		return next(nil)
	})
}

// forEach goes on past an argument that fails, and fails itself if any did.
func forEach(arguments []string, do func(string) error) error {
	var failures []error
	for _, argument := range arguments {
		if err := do(argument); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", argument, err))
		}
	}
	return errors.Join(failures...)
}
