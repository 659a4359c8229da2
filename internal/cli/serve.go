package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/hub"
	"bitween/internal/logging"
	"bitween/internal/spec"
	"bitween/internal/tracing"
	"bitween/internal/version"
)

type serveCommand struct {
	Config         string     `placeholder:"FILE" help:"A configuration file to apply first."`
	DB             string     `default:"bitween.db" help:"A SQLite file, or a postgres:// URL."`
	Listen         string     `default:"127.0.0.1:8080" help:"The API's address."`
	TLSCert        string     `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this certificate and its chain, as PEM."`
	TLSKey         string     `name:"tls-key" placeholder:"FILE" help:"The certificate's private key."`
	Node           string     `placeholder:"NAME" help:"This node's name. Left out, the host's."`
	MaxBodySize    spec.Size  `default:"16MiB" help:"The largest body that becomes a document."`
	CPUProfile     string     `placeholder:"FILE" help:"Write a CPU profile of the whole run, for go tool pprof."`
	LogLevel       slog.Level `default:"info" help:"debug, info, warn or error."`
	LogFormat      string     `default:"text" enum:"text,json" help:"text or json."`
	PrivateMetrics bool       `help:"Ask for a token at /metrics."`
	loginFlags
}

const (
	largestBody = 512 << 20
	// stopTime is under the 30 seconds that Kubernetes and ECS allow by default.
	stopTime = 28 * time.Second
)

// tuneCollector lets garbage reach about 40 MiB plus 40% of what is in use. Go's
// default would collect all the time while little is in use, and double the
// memory when large bodies are. The ballast is never touched, so it takes no real memory.
func tuneCollector() (ballast [][]byte) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(40)
	// In pieces, because Go clears the whole of an allocation that overlaps any used memory.
	for range 96 {
		ballast = append(ballast, make([]byte, 1<<20))
	}
	return ballast
}

func (c *serveCommand) Run(t *terminal) (err error) {
	slog.SetDefault(logging.New(t.err, c.LogFormat, c.LogLevel))
	if c.MaxBodySize < 1 || c.MaxBodySize > largestBody {
		return fmt.Errorf("--max-body-size must be between 1B and %s", spec.Size(largestBody))
	}
	options := hub.Options{
		DB: c.DB, Listen: c.Listen, Node: c.Node, MaxBody: int(c.MaxBodySize), CertFile: c.TLSCert, KeyFile: c.TLSKey, PrivateMetrics: c.PrivateMetrics,
		// Not flags, which other users of the machine can see.
		AdminToken: os.Getenv("BITWEEN_ADMIN_TOKEN"), SecretKey: os.Getenv("BITWEEN_SECRET_KEY"),
		ShowToken: func(token string) {
			fmt.Fprintf(t.out, "This is the administrator's token. It is shown only once:\n\n  export BITWEEN_TOKEN=%s\n\n", token)
		},
		ShowLink: func(link string) {
			fmt.Fprintf(t.out, "Open this within an hour to make the first account. It works once:\n\n  %s\n\n", link)
		},
	}
	if options.Login, err = c.options(); err != nil {
		return err
	}
	if options.Node == "" {
		options.Node, _ = os.Hostname()
	}
	if c.Config != "" {
		if options.Config, err = catalog.ReadFile(c.Config); err != nil {
			return err
		}
	}
	if options.Tracer, err = tracing.Start(t.ctx, options.Node, version.String()); err != nil {
		return err
	}
	defer options.Tracer.Stop()
	if c.CPUProfile != "" {
		file, err := os.Create(c.CPUProfile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	defer runtime.KeepAlive(tuneCollector())

	ended := make(chan error, 1)
	go func() { ended <- hub.Run(t.ctx, options) }()
	select {
	case err := <-ended:
		return err
	case <-t.ctx.Done():
	}
	select {
	case err := <-ended:
		if errors.Is(err, context.Canceled) { // stopped while starting
			return nil
		}
		return err
	case <-time.After(stopTime):
		return errors.New("gave up draining; unfinished work is taken up at the next start")
	}
}
