package servers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Mosquitto's one user, who may use every topic but those under MQTTForbidden.
const (
	MQTTUser      = "bitween"
	MQTTPassword  = "mosquitto-secret"
	MQTTForbidden = "forbidden"
)

// Mosquitto is an MQTT broker with the settings that docs/mqtt.md asks for.
type Mosquitto struct {
	*single
	// Address is a host and port, and URL has the login too.
	Address, URL string
	// TLSURL logs in by a client certificate.
	TLSURL                    string
	CAFile, CertFile, KeyFile string
}

const mosquittoConfig = `persistence true
max_queued_messages 1000000
password_file passwords
acl_file acl
listener %d 127.0.0.1
%s
listener %d 127.0.0.1
cafile ca.pem
certfile server.pem
keyfile server.key
require_certificate true
use_identity_as_username true
`

// StartMosquitto takes further lines for mosquitto.conf.
func StartMosquitto(ctx context.Context, settings ...string) (*Mosquitto, error) {
	s, err := newSingle(ctx, "mosquitto")
	if err != nil {
		return nil, err
	}
	m := &Mosquitto{single: s, Address: loopback(s.port), TLSURL: "mqtts://" + loopback(s.port+1)}
	m.URL = fmt.Sprintf("mqtt://%s:%s@%s", MQTTUser, MQTTPassword, m.Address)
	m.CAFile, m.CertFile, m.KeyFile = m.path("ca.pem"), m.path("client.pem"), m.path("client.key")
	if err = m.configure(settings); err == nil {
		err = m.Resume(ctx)
	}
	if err != nil {
		m.Stop()
		return nil, fmt.Errorf("start Mosquitto: %w", err)
	}
	return m, nil
}

func (m *Mosquitto) path(name string) string { return filepath.Join(m.dir, name) }

func (m *Mosquitto) configure(settings []string) error {
	err := errors.Join(m.dropRoot(), WriteCertificates(m.dir))
	for name, text := range map[string]string{
		"mosquitto.conf": fmt.Sprintf(mosquittoConfig, m.port, strings.Join(settings, "\n"), m.port+1),
		"passwords":      MQTTUser + ":" + MQTTPassword + "\n",
		"acl":            fmt.Sprintf("user %s\ntopic deny %s/#\ntopic readwrite #\nuser %s\ntopic readwrite #\n", MQTTUser, MQTTForbidden, ClientName),
	} {
		err = errors.Join(err, os.WriteFile(m.path(name), []byte(text), 0o600))
	}
	if err == nil && m.user != nil {
		err = filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Chown(path, int(m.user.Uid), int(m.user.Gid)))
		})
	}
	if err != nil {
		return err
	}
	hashing, err := m.start(m.log, "mosquitto_passwd", "-U", "passwords")
	if err != nil {
		return err
	}
	return hashing.wait(patience)
}

// Halt stops the broker cleanly, which saves its sessions.
func (m *Mosquitto) Halt() error { return m.program.terminate(patience) }

// Crash kills the broker, which loses all since it last saved.
func (m *Mosquitto) Crash() { m.program.kill() }

// Resume follows Halt or Crash.
func (m *Mosquitto) Resume(ctx context.Context) error {
	return m.run(ctx, "mosquitto", "-c", "mosquitto.conf")
}
