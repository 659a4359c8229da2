package adapter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// ErrForbiddenAddress is GuardDial's refusal.
var ErrForbiddenAddress = errors.New("link-local and cloud metadata addresses are refused")

// metadataAddresses are the metadata services that lie outside the link-local ranges.
var metadataAddresses = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
}

// nat64 addresses end in the IPv4 address that they reach.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// checkAddress judges the address that a name resolved to. Loopback and
// private networks pass: that is where a company's own systems are.
func checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	isMetadata := slices.ContainsFunc(metadataAddresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
	if isMetadata || address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() {
		return fmt.Errorf("%w: %s", ErrForbiddenAddress, address)
	}
	return nil
}

// GuardDial is a net.Dialer's Control, which runs just before each
// connection is made, after any name is resolved.
func GuardDial(network, hostPort string, _ syscall.RawConn) error {
	if network == "unix" {
		return nil // It is on this machine, as loopback is.
	}
	address, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return err
	}
	return checkAddress(address.Addr())
}

// CheckWebURL says what is wrong with an http or https URL, without quoting it: it may hold secrets.
func CheckWebURL(address string) error {
	switch parsed, err := url.Parse(address); {
	case !strings.HasPrefix(strings.ToLower(address), "http://") && !strings.HasPrefix(strings.ToLower(address), "https://"):
		return errors.New("must start with http:// or https://")
	case err != nil || parsed.Hostname() == "" || strings.Contains(parsed.RawQuery, " "):
		return errors.New("is not a valid URL; check the host, and percent-encode spaces and special characters")
	}
	return nil
}

// WithoutURL strips the URL, and so its query, from an error of an HTTP client.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// NoRedirects is an http.Client's CheckRedirect: a redirect could take secrets to another host.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// HTTPClient uses no proxy, since the guard could then not see where a request
// goes. A failure to connect, the handshake included, is an *exchange.Failure.
func (t *TLS) HTTPClient(connectTimeout time.Duration) *http.Client {
	dial := func(secure bool) func(context.Context, string, string) (net.Conn, error) {
		return func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			conn, err := t.Dial(ctx, address, secure, "h2", "http/1.1")
			switch {
			case errors.Is(err, ErrForbiddenAddress):
				return nil, exchange.AsFailure(err, exchange.Misconfigured)
			case err != nil:
				return nil, exchange.AsFailure(err, exchange.Unreachable)
			}
			return conn, nil
		}
	}
	return &http.Client{CheckRedirect: NoRedirects, Transport: &http.Transport{
		DialContext: dial(false), DialTLSContext: dial(true), ForceAttemptHTTP2: true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		MaxIdleConnsPerHost: 1000, IdleConnTimeout: 90 * time.Second,
	}}
}

// RenderURL is Render for a URL: its values are percent-encoded.
func (o Outgoing) RenderURL(setting string, template expr.Template) (string, error) {
	address, err := template.RenderEscaped(o.Scope, escapeForURL)
	if err != nil {
		return "", exchange.Fail(exchange.BadExpression, "%s: %s", setting, err)
	}
	return address, nil
}

// escapeForURL makes a value safe in both a path and a query.
func escapeForURL(before, value string) (string, error) {
	if inPath := !strings.Contains(before, "?"); inPath && (value == "" || value == "." || value == "..") {
		return "", errors.New("a value that is empty, . or .. would lead to another path")
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
}
