package amqp10

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// channels mends a race in the library. When the broker ends a session, its
// channel is free before the reply has been written, and that reply would
// then end the next session there. So a begin waits for its channel's end.
// The map has each channel that is in use, with any begin that waits for it.
type channels map[uint16][]byte

var beginDescriptor, endDescriptor = []byte{0x00, 0x53, 0x11}, []byte{0x00, 0x53, 0x17}

// inOrder gives what to write in place of one of the library's frames.
func (c channels) inOrder(frame []byte) []byte {
	channel, body := binary.BigEndian.Uint16(frame[frameHeader-2:]), frame[frameHeader:]
	waiting, inUse := c[channel]
	switch begins, ends := bytes.HasPrefix(body, beginDescriptor), bytes.HasPrefix(body, endDescriptor); {
	case begins && inUse:
		c[channel] = slices.Clone(frame)
		return nil
	case begins, ends && waiting != nil:
		c[channel] = nil
		return slices.Concat(frame, waiting)
	case ends:
		delete(c, channel)
	}
	return frame
}
