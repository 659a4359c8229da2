package mqtt

import (
	"crypto/tls"
	"net"
	"syscall"
)

// hurry sends TCP's pending acknowledgement now. Mosquitto by default holds small
// packets back until it has that, which would cost the end of each batch 40 ms.
func hurry(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	if raw, err := conn.(*net.TCPConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	}
}
