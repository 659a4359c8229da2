package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// ClientName is the common name in the client certificate, and so the user name under SASL EXTERNAL.
const ClientName = "bitween-client"

type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// WriteCertificates writes NAME.pem and NAME.key to dir for each of ca, server and client.
func WriteCertificates(dir string) error {
	ca, err := issue(filepath.Join(dir, "ca"), nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Bitween test CA"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
	if err != nil {
		return err
	}
	_, serverErr := issue(filepath.Join(dir, "server"), ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	_, clientErr := issue(filepath.Join(dir, "client"), ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: ClientName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return errors.Join(serverErr, clientErr)
}

// issue writes path.pem and path.key. With no issuer, the certificate signs itself.
func issue(path string, issuer *identity, template *x509.Certificate) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	subject := &identity{template, key}
	if issuer == nil {
		issuer = subject
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return subject, errors.Join(
		writePEM(path+".pem", "CERTIFICATE", certificateDER),
		writePEM(path+".key", "PRIVATE KEY", keyDER),
	)
}

func writePEM(path, kind string, der []byte) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}
