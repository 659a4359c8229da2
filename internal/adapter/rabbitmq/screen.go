package rabbitmq

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// screen passes frames on to the library, but takes out the headers that it
// cannot read. The library would drop the connection at each delivery of such
// a message, and a quorum queue would in the end drop all that waits behind it.
// A header frame can outgrow the frame size when the broker adds x-death.
type screen struct {
	in        *bufio.Reader
	frameSize atomic.Int64
	// removed has the tables that were taken out, by the token left in their place.
	removed sync.Map

	passing  int
	prepared []byte
	scratch  []byte
}

const (
	headerFrame         = 2
	frameHead, frameEnd = 7, 1
	tokenHeader         = "x-bitween-unreadable"

	// The library's limits on a table or an array.
	maxNesting, maxElements = 32, 8192
)

func (s *screen) Read(p []byte) (int, error) {
	if s.passing == 0 && len(s.prepared) == 0 {
		if err := s.nextFrame(); err != nil {
			return 0, err
		}
	}
	if len(s.prepared) > 0 {
		n := copy(p, s.prepared)
		s.prepared = s.prepared[n:]
		return n, nil
	}
	n, err := s.in.Read(p[:min(len(p), s.passing)])
	s.passing -= n
	return n, err
}

func (s *screen) nextFrame() error {
	head, err := s.in.Peek(frameHead)
	if err != nil {
		return err
	}
	size := frameHead + int(binary.BigEndian.Uint32(head[3:])) + frameEnd
	if head[0] != headerFrame || size > 64<<20 { // no broker sends that; the library will say so
		s.passing = size
		return nil
	}
	s.scratch = slices.Grow(s.scratch[:0], size)[:size]
	if _, err := io.ReadFull(s.in, s.scratch); err != nil {
		return err
	}
	s.prepared = s.scratch
	if start, end, ok := locateTable(s.scratch); ok && (int64(size) > s.frameSize.Load() || !readable(s.scratch[start+4:end], true, 0)) {
		s.prepared = s.replaceTable(s.scratch, start, end)
	}
	return nil
}

// locateTable finds a header frame's table, with the length before it.
func locateTable(frame []byte) (start, end int, ok bool) {
	const flagsAt, hasContentType, hasContentEncoding, hasHeaders = frameHead + 12, 1 << 15, 1 << 14, 1 << 13
	if len(frame) < flagsAt+2 {
		return 0, 0, false
	}
	flags := binary.BigEndian.Uint16(frame[flagsAt:])
	start = flagsAt + 2
	for _, shortString := range []uint16{hasContentType, hasContentEncoding} {
		if flags&shortString != 0 && start < len(frame) {
			start += 1 + int(frame[start])
		}
	}
	if flags&hasHeaders == 0 || start+4 > len(frame) {
		return 0, 0, false
	}
	end = start + 4 + int(binary.BigEndian.Uint32(frame[start:]))
	return start, end, end < len(frame)
}

var fixedWidths = map[byte]int{'V': 0, 't': 1, 'b': 1, 'B': 1, 's': 2, 'u': 2, 'I': 4, 'i': 4, 'f': 4, 'D': 5, 'l': 8, 'd': 8, 'T': 8}

// readable walks the fields of a table, which have names, or of an array.
func readable(fields []byte, named bool, depth int) bool {
	for count := 1; len(fields) > 0; count++ {
		if named {
			fields = fields[min(1+int(fields[0]), len(fields)):]
		}
		if len(fields) == 0 || count > maxElements {
			return false
		}
		kind, value := fields[0], fields[1:]
		width, fixed := fixedWidths[kind]
		if !fixed && len(value) >= 4 && (kind == 'S' || kind == 'x' || kind == 'A' || kind == 'F') {
			width = 4 + int(binary.BigEndian.Uint32(value))
		} else if !fixed {
			return false
		}
		if width > len(value) || (kind == 'A' || kind == 'F') && (depth == maxNesting || !readable(value[4:width], kind == 'F', depth+1)) {
			return false
		}
		fields = value[width:]
	}
	return true
}

func (s *screen) replaceTable(frame []byte, start, end int) []byte {
	token := rand.Text()
	s.removed.Store(token, slices.Clone(frame[start:end]))
	sized := func(data []byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
	}
	table := sized(slices.Concat([]byte{byte(len(tokenHeader))}, []byte(tokenHeader+"S"), sized([]byte(token))))
	payload := slices.Concat(frame[frameHead:start], table, frame[end:len(frame)-frameEnd])
	return slices.Concat(frame[:3], sized(payload), frame[len(frame)-frameEnd:])
}

// takeRemoved returns the table that was taken out of a message, or nil.
func (s *screen) takeRemoved(headers map[string]any) []byte {
	if token, ok := headers[tokenHeader].(string); ok {
		if table, found := s.removed.LoadAndDelete(token); found {
			return table.([]byte)
		}
	}
	return nil
}
