package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"
)

// patience bounds a start, a halt or a command. It allows for several brokers on a busy machine.
const patience = 2 * time.Minute

// RabbitMQOptions adds to a broker that otherwise has no plugins and default settings.
type RabbitMQOptions struct {
	TLS        bool   // Adds an amqps listener that demands a client certificate, and SASL EXTERNAL.
	Management bool   // Adds the HTTP API.
	Config     string // Extra lines for rabbitmq.conf.
}

// RabbitMQ is a private broker. Start, Halt and Stop must not be called concurrently.
type RabbitMQ struct {
	URL string

	// With the TLS option. CertFile and KeyFile are the client's.
	TLSURL, CAFile, CertFile, KeyFile string

	// With the Management option. The user and password are both "guest".
	ManagementURL string

	workspace
	amqpAddresses []string
	log           *os.File
	epmd, broker  *process
}

// StartRabbitMQ starts a broker, installing RabbitMQ first if it is missing.
// ctx bounds only the start: the broker runs until Stop.
func StartRabbitMQ(ctx context.Context, options RabbitMQOptions) (_ *RabbitMQ, err error) {
	path, err := install(ctx, "rabbitmq")
	if err != nil {
		return nil, fmt.Errorf("%w (to use a broker of your own, set %s)", err, AMQPURLVariable)
	}
	r := &RabbitMQ{}
	if r.dir, err = os.MkdirTemp("", "bitween-rabbitmq-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.Stop()
		}
	}()

	if err := r.configure(path, options); err != nil {
		return nil, fmt.Errorf("configure RabbitMQ: %w", err)
	}
	if r.log, err = os.Create(r.file("output.log")); err != nil {
		return nil, err
	}
	// Left to itself, Erlang would start its port mapper as a daemon that outlives the broker.
	if r.epmd, err = r.start(r.log, "epmd"); err != nil {
		return nil, err
	}
	if err := r.Start(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// Start starts a halted broker with the same data and ports, and returns when AMQP answers.
func (r *RabbitMQ) Start(ctx context.Context) error {
	if r.broker != nil {
		return errors.New("start RabbitMQ: it is already running")
	}
	broker, err := r.start(r.log, "rabbitmq-server", "-noinput")
	if err != nil {
		return err
	}
	if err := r.awaitAMQP(ctx, broker); err != nil {
		broker.kill()
		return fmt.Errorf("start RabbitMQ: %w; its log ends:\n%s", err, logTail(r.log))
	}
	r.broker = broker
	return nil
}

// Halt shuts the broker down cleanly, keeping its data and ports for Start.
func (r *RabbitMQ) Halt() error {
	if r.broker == nil {
		return errors.New("halt RabbitMQ: it is not running")
	}
	err := r.broker.terminate(patience)
	r.broker = nil
	if err != nil {
		return fmt.Errorf("halt RabbitMQ: %w; its log ends:\n%s", err, logTail(r.log))
	}
	return nil
}

// Stop kills the broker and removes its data.
func (r *RabbitMQ) Stop() {
	r.broker.kill()
	r.epmd.kill()
	r.log.Close()
	os.RemoveAll(r.dir)
}

// Ctl runs rabbitmqctl on the broker and returns what it printed.
func (r *RabbitMQ) Ctl(args ...string) (string, error) {
	var output strings.Builder
	ctl, err := r.start(&output, append([]string{"rabbitmqctl"}, args...)...)
	if err != nil {
		return "", err
	}
	if err := ctl.wait(patience); err != nil {
		return output.String(), fmt.Errorf("rabbitmqctl %s: %w\n%s", strings.Join(args, " "), err, &output)
	}
	return output.String(), nil
}

func (r *RabbitMQ) awaitAMQP(ctx context.Context, broker *process) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, address := range r.amqpAddresses {
		for !answers(address) {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-broker.exited:
				return fmt.Errorf("it ended with %s", broker.cmd.ProcessState)
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
	return nil
}

// answers reports whether a listener replies to AMQP's greeting; a TLS listener does so with an alert.
// It does not log in, since the caller's configuration may have changed the users.
func answers(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err := io.WriteString(conn, "AMQP\x00\x00\x09\x01"); err != nil {
		return false
	}
	_, err = conn.Read(make([]byte, 1))
	return err == nil
}

func logTail(file *os.File) string {
	const tailLines = 40
	log, err := os.ReadFile(file.Name())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
