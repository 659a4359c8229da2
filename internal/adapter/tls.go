package adapter

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"bitween/internal/spec"
)

// TLS is the group of settings that every adapter uses for TLS.
type TLS struct {
	CA         string `json:"ca" multiline:"true" doc:"Certificates to trust instead of the system's, as PEM text."`
	CAFile     string `json:"caFile" doc:"The same, as a file on the server."`
	Cert       string `json:"cert" multiline:"true" doc:"A client certificate, as PEM text."`
	CertFile   string `json:"certFile" doc:"The same, as a file on the server."`
	Key        string `json:"key" secret:"true" multiline:"true" doc:"The client certificate's private key, as PEM text."`
	KeyFile    string `json:"keyFile" doc:"The same, as a file on the server."`
	ServerName string `json:"serverName" doc:"The name that the server's certificate must have, if not the URL's host."`
}

// Check implements spec.Checker. Files are read only when connecting, so that
// a renewed certificate is picked up and a file can be checked anywhere.
func (t *TLS) Check() (problems spec.Problems) {
	for _, pair := range []struct{ name, text, file string }{{"ca", t.CA, t.CAFile}, {"cert", t.Cert, t.CertFile}, {"key", t.Key, t.KeyFile}} {
		if pair.text != "" && pair.file != "" {
			problems.Add(pair.name+"File", "give %s or %sFile, not both", pair.name, pair.name)
		}
	}
	if t.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(t.CA)) {
		problems.Add("ca", "is not a PEM certificate; for a path, use caFile")
	}
	if hasCert, hasKey := t.Cert+t.CertFile != "", t.Key+t.KeyFile != ""; hasCert != hasKey {
		problems.Add("", "a client certificate needs both cert and key")
	}
	return problems
}

// HasClientCertificate reports whether a client certificate is set.
func (t *TLS) HasClientCertificate() bool { return t.Cert != "" || t.CertFile != "" }

// Config reads the certificates.
func (t *TLS) Config() (*tls.Config, error) {
	ca, caErr := textOrFile(t.CA, t.CAFile)
	cert, certErr := textOrFile(t.Cert, t.CertFile)
	key, keyErr := textOrFile(t.Key, t.KeyFile)
	if err := errors.Join(caErr, certErr, keyErr); err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CA+t.CAFile != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("tls: caFile holds no PEM certificate")
		}
	}
	if t.HasClientCertificate() {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Dial connects to a host and port, over TLS if secure. Protocols are offered in the handshake.
func (t *TLS) Dial(ctx context.Context, address string, secure bool, protocols ...string) (net.Conn, error) {
	plaintext := &net.Dialer{Control: GuardDial}
	if !secure {
		return plaintext.DialContext(ctx, "tcp", address)
	}
	config, err := t.Config()
	if err != nil {
		return nil, err
	}
	config.NextProtos = protocols
	return (&tls.Dialer{NetDialer: plaintext, Config: config}).DialContext(ctx, "tcp", address)
}

func textOrFile(text, file string) ([]byte, error) {
	if file == "" {
		return []byte(text), nil
	}
	return os.ReadFile(file)
}
