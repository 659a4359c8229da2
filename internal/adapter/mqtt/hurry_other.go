//go:build !linux

package mqtt

import "net"

// hurry needs a socket option that only Linux has.
func hurry(net.Conn) {}
