package servers

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Offsets into a broker's block of ports.
const (
	epmdPort = iota
	distributionPort
	amqpPort
	amqpsPort
	managementPort
)

// configure chooses the broker's addresses and writes the files it starts from.
func (r *RabbitMQ) configure(path string, options RabbitMQOptions) error {
	ports, err := freePortBlock()
	if err != nil {
		return err
	}
	r.env = r.environment(path, ports)

	amqp := loopback(ports + amqpPort)
	r.amqpAddresses = []string{amqp}
	r.URL = "amqp://guest:guest@" + amqp + "/"
	config := []string{"listeners.tcp.default = " + amqp, "log.console.use_colors = off"}
	var plugins []string

	if options.TLS {
		if err := WriteCertificates(r.dir); err != nil {
			return err
		}
		amqps := loopback(ports + amqpsPort)
		r.amqpAddresses = append(r.amqpAddresses, amqps)
		r.TLSURL = "amqps://guest:guest@" + amqps + "/"
		r.CAFile, r.CertFile, r.KeyFile = r.file("ca.pem"), r.file("client.pem"), r.file("client.key")
		plugins = append(plugins, "rabbitmq_auth_mechanism_ssl")
		config = append(config,
			"listeners.ssl.default = "+amqps,
			"ssl_options.cacertfile = "+r.CAFile,
			"ssl_options.certfile = "+r.file("server.pem"),
			"ssl_options.keyfile = "+r.file("server.key"),
			"ssl_options.verify = verify_peer",
			"ssl_options.fail_if_no_peer_cert = true",
			"ssl_cert_login_from = common_name",
			"auth_mechanisms.1 = PLAIN",
			"auth_mechanisms.2 = AMQPLAIN",
			"auth_mechanisms.3 = EXTERNAL",
		)
	}
	if options.Management {
		r.ManagementURL = "http://" + loopback(ports+managementPort)
		plugins = append(plugins, "rabbitmq_management")
		config = append(config,
			"management.tcp.ip = 127.0.0.1",
			"management.tcp.port = "+strconv.Itoa(ports+managementPort),
		)
	}
	config = append(config, options.Config)

	return errors.Join(
		os.WriteFile(r.file("rabbitmq.conf"), []byte(strings.Join(config, "\n")+"\n"), 0o600),
		os.WriteFile(r.file("enabled_plugins"), []byte("["+strings.Join(plugins, ",")+"].\n"), 0o600),
	)
}

// environment inherits nothing and names every file, so that a RabbitMQ of the user's own has no effect.
func (r *RabbitMQ) environment(path string, ports int) []string {
	return []string{
		"PATH=" + path,
		"HOME=" + r.dir, // Erlang writes its cookie here.
		"TMPDIR=" + r.dir,
		"ERL_EPMD_ADDRESS=127.0.0.1",
		"ERL_EPMD_PORT=" + strconv.Itoa(ports+epmdPort),
		// These reach every Erlang node, rabbitmqctl's too. +fnu stands in for a UTF-8 locale.
		"ERL_AFLAGS=+fnu -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_ALLOW_INPUT=true", // The script then becomes the broker instead of its parent.
		"RABBITMQ_NODENAME=rabbit@localhost",
		"RABBITMQ_DIST_PORT=" + strconv.Itoa(ports+distributionPort),
		"RABBITMQ_CTL_DIST_PORT_MIN=0", // Any free port.
		"RABBITMQ_CTL_DIST_PORT_MAX=0",
		"RABBITMQ_CONF_ENV_FILE=" + r.file("rabbitmq-env.conf"),
		"RABBITMQ_CONFIG_FILE=" + r.file("rabbitmq.conf"),
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + r.file("advanced.config"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + r.file("enabled_plugins"),
		"RABBITMQ_MNESIA_BASE=" + r.file("data"),
		"RABBITMQ_LOG_BASE=" + r.dir,
		"RABBITMQ_LOGS=-",
	}
}

func (r *RabbitMQ) file(name string) string {
	return filepath.Join(r.dir, name)
}
