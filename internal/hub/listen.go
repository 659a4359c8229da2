package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// door is the hub's open port.
type door struct {
	net.Listener
	// tls is nil for plain HTTP.
	tls *tls.Config
}

func listen(options Options) (*door, error) {
	d := &door{}
	if options.CertFile != "" || options.KeyFile != "" {
		files := &certificate{certFile: options.CertFile, keyFile: options.KeyFile}
		if _, err := files.current(nil); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		d.tls = &tls.Config{GetCertificate: files.current, MinVersion: tls.VersionTLS12}
	}
	var err error
	if d.Listener, err = net.Listen("tcp", options.Listen); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if login := options.Login; d.tls == nil && !d.Addr().(*net.TCPAddr).IP.IsLoopback() && !login.BehindProxy && !strings.HasPrefix(login.PublicURL, "https:") {
		slog.Warn("other machines can connect without TLS, and would send tokens and passwords in the clear; give --tls-cert and --tls-key, or --behind-proxy")
	}
	return d, nil
}

// url is one that works from this machine.
func (d *door) url() string {
	scheme, address := "http://", d.Addr().(*net.TCPAddr)
	if d.tls != nil {
		scheme = "https://"
	}
	if address.IP.IsUnspecified() {
		return fmt.Sprint(scheme, "localhost:", address.Port)
	}
	return scheme + address.String()
}

// requestsTime is how long requests under way may take once stopping has begun.
const requestsTime = 5 * time.Second

func (d *door) serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, TLSConfig: d.tls, ErrorLog: log.New(connectionLog{}, "", 0),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() {
		if d.tls != nil {
			failed <- server.ServeTLS(d, "", "")
		} else {
			failed <- server.Serve(d)
		}
	}()
	slog.Info("listening", "url", d.url(), "address", d.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping")
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestsTime)
	defer cancel()
	_ = server.Shutdown(patience) // requests that outlast it are cut off next
	return server.Close()
}

// connectionLog gives all of the server's complaints one message, so that the log can limit them.
type connectionLog struct{}

func (connectionLog) Write(line []byte) (int, error) {
	slog.Warn("an HTTP connection failed", "error", strings.TrimSpace(string(line)))
	return len(line), nil
}

// certificate reads its files again now and then, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu     sync.Mutex
	pair   *tls.Certificate
	readAt time.Time
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.certFile == "" || c.keyFile == "" {
		return nil, errors.New("give both")
	}
	if time.Since(c.readAt) > time.Second {
		pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		c.readAt = time.Now()
		switch {
		case err == nil:
			c.pair = &pair
		case c.pair == nil:
			return nil, err
		default:
			slog.Warn("cannot read the certificate; keeping the last one", "error", err)
		}
	}
	return c.pair, nil
}
