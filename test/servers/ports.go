package servers

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

const (
	// Ports come from below the range that the system gives to outgoing connections,
	// so that none is taken while a server starts or is halted.
	lowestPort, highestPort = 20000, 32767
	portsPerBlock           = 8
)

// freePortBlock returns the first of portsPerBlock free ports.
// Blocks never overlap, so listening on one port keeps other servers off the whole block.
func freePortBlock() (int, error) {
	for _, block := range rand.Perm((highestPort - lowestPort) / portsPerBlock) {
		if first := lowestPort + block*portsPerBlock; blockIsFree(first) {
			return first, nil
		}
	}
	return 0, errors.New("no free ports on loopback")
}

func blockIsFree(first int) bool {
	for offset := range portsPerBlock {
		listener, err := net.Listen("tcp", loopback(first+offset))
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}

func loopback(port int) string {
	return "127.0.0.1:" + strconv.Itoa(port)
}
