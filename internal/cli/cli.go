// Package cli is the bitween command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve        serveCommand         `cmd:"" help:"Run the hub."`
	Check        checkCommand         `cmd:"" help:"Validate a configuration file and run its tests, offline."`
	Try          tryCommand           `cmd:"" help:"Show what would become of a message, delivering nothing."`
	Apply        applyCommand         `cmd:"" help:"Apply a configuration file, all or nothing."`
	Export       exportCommand        `cmd:"" help:"Print the configuration, with its secrets hidden."`
	Copy         copyCommand          `cmd:"" help:"Move a SQLite installation into PostgreSQL."`
	Send         sendCommand          `cmd:"" help:"Put documents on the internal bus."`
	Source       sourceCommands       `cmd:"" help:"Test, watch and pause a data source."`
	Node         nodeCommands         `cmd:"" help:"List, drain and enable nodes."`
	Gateway      gatewayCommands      `cmd:"" help:"Pause a gateway."`
	Exchange     exchangeCommands     `cmd:"" help:"Find and retry exchanges."`
	Attention    attentionCommand     `cmd:"" help:"List what needs attention."`
	Job          jobCommands          `cmd:"" help:"Follow bulk jobs."`
	Subscription subscriptionCommands `cmd:"" help:"Watch and pause a subscription."`
	Policy       policyCommands       `cmd:"" help:"Try a retry policy."`
	Partner      partnerCommands      `cmd:"" help:"Make and revoke partners' keys."`
	Parked       parkedCommands       `cmd:"" help:"Deal with parked messages."`
	Account      accountCommands      `cmd:"" help:"Manage accounts, and get back in."`
	Token        tokenCommands        `cmd:"" help:"Make and revoke API tokens."`
	Audit        auditCommand         `cmd:"" help:"List who changed what. --json adds before and after."`
}

// terminal is what a command runs in.
type terminal struct {
	ctx      context.Context
	in       io.Reader
	out, err io.Writer
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	parser := kong.Must(&commands{}, kong.Name("bitween"), kong.Description("An integration hub that never loses a message."),
		kong.Writers(stdout, stderr), kong.DefaultEnvars("BITWEEN"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if len(args) == 0 {
		args = []string{"--help"}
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
