package servers

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Kafka is kfake, franz-go's stand-in for a cluster, in this process and on loopback.
type Kafka struct {
	*kfake.Cluster
	// Address is the first broker's host:port.
	Address string
}

// StartKafka starts one broker that keeps its records in memory, unless options say otherwise. Close stops it.
func StartKafka(options ...kfake.Opt) (*Kafka, error) {
	port, err := freePortBlock()
	if err != nil {
		return nil, err
	}
	return StartKafkaAt(port, options...)
}

// StartKafkaAt is StartKafka from a given port upwards, for a cluster that comes back.
func StartKafkaAt(port int, options ...kfake.Opt) (*Kafka, error) {
	listen := func(network, _ string) (net.Listener, error) {
		port++
		return net.Listen(network, loopback(port-1))
	}
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.ListenFn(listen)}, options...)...)
	if err != nil {
		return nil, err
	}
	return &Kafka{cluster, cluster.ListenAddrs()[0]}, nil
}

// KafkaTLS makes brokers demand a client certificate. It writes ca.pem, client.pem and client.key to dir.
func KafkaTLS(dir string) (kfake.Opt, error) {
	if err := WriteCertificates(dir); err != nil {
		return nil, err
	}
	pair, pairErr := tls.LoadX509KeyPair(filepath.Join(dir, "server.pem"), filepath.Join(dir, "server.key"))
	ca, caErr := os.ReadFile(filepath.Join(dir, "ca.pem"))
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(ca)
	return kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}), errors.Join(pairErr, caErr)
}
