package http

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"syscall"
)

var errForbiddenAddress = errors.New("link-local and cloud metadata addresses are refused")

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
		return fmt.Errorf("%w: %s", errForbiddenAddress, address)
	}
	return nil
}

// guardDial runs just before each connection is made, after any name is resolved.
func guardDial(_, hostPort string, _ syscall.RawConn) error {
	address, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return err
	}
	return checkAddress(address.Addr())
}
