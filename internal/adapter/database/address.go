package database

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// address is the URL with the settings that replace parts of it. Its errors do not quote it.
func (s *Settings) address() (*url.URL, error) {
	address, err := url.Parse(s.URL)
	switch scheme, _, _ := strings.Cut(s.URL, "://"); {
	case !slices.Contains(s.dialect.schemes, strings.ToLower(scheme)):
		return nil, fmt.Errorf("must be like %s://user:password@host/database", s.dialect.schemes[0])
	// A stray / ? or # puts part of the password where errors would quote it.
	case err != nil || address.Hostname() == "" || address.Fragment != "" || strings.Contains(address.Path+address.RawQuery, "@"):
		return nil, errors.New("is not a valid URL; percent-encode special characters in the password, or use the password setting")
	}
	password, _ := address.User.Password()
	address.User = url.UserPassword(cmp.Or(s.Username, address.User.Username()), cmp.Or(s.Password, password))
	return address, s.dialect.checkURL(address)
}

func (s *Settings) tlsConfig(host string) (*tls.Config, error) {
	config, err := s.TLS.Config()
	if err == nil {
		config.ServerName = cmp.Or(config.ServerName, host)
	}
	return config, err
}
