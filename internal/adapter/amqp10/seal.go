package amqp10

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/Azure/go-amqp"
)

// sealer passes the broker's frames to the library, with the payload of each
// transfer wrapped in a data section. The library closes a link over a message
// that it cannot decode, such as one with a decimal property, and that message
// would then head its queue for ever. Sealed, it arrives as bytes, for decode to judge.
type sealer struct {
	from    *bufio.Reader
	frame   []byte
	pending []byte
	// greetings counts the broker's: one before the login, and one after it has succeeded.
	greetings int
}

const (
	frameHeader = 8
	// maxFrame is far above the frame size that the library asks for.
	maxFrame = 16 << 20
)

var (
	// A transfer's descriptor can be written in these ways.
	transferDescriptors = []string{"\x00\x53\x14", "\x00\x80\x00\x00\x00\x00\x00\x00\x00\x14"}
	// dataSection is followed by the data's length, in four bytes.
	dataSection = []byte{0x00, 0x53, 0x75, 0xb0}

	errNoFrame = errors.New("what the broker sent is not an AMQP frame")
)

func (s *sealer) Read(p []byte) (int, error) {
	if len(s.pending) == 0 {
		if err := s.readFrame(); err != nil {
			return 0, err
		}
		s.frame = seal(s.frame)
		s.pending = s.frame
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *sealer) readFrame() error {
	header, err := s.from.Peek(frameHeader)
	if err != nil {
		return err
	}
	size := int(binary.BigEndian.Uint32(header))
	if string(header[:4]) == "AMQP" {
		size, s.greetings = frameHeader, s.greetings+1
	} else if size < frameHeader || size > maxFrame {
		return errNoFrame
	}
	s.frame = slices.Grow(s.frame[:0], size)[:size]
	_, err = io.ReadFull(s.from, s.frame)
	return err
}

// seal leaves any frame but a transfer as it is.
func seal(frame []byte) []byte {
	body := frame[frameHeader:]
	if !slices.ContainsFunc(transferDescriptors, func(descriptor string) bool { return bytes.HasPrefix(body, []byte(descriptor)) }) {
		return frame
	}
	performative := walker{rest: body}
	if performative.value(0) != nil {
		return frame // the library will not take it either
	}
	payload := performative.rest
	wrapping := binary.BigEndian.AppendUint32(slices.Clip(dataSection), uint32(len(payload)))
	frame = slices.Insert(frame, len(frame)-len(payload), wrapping...)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)))
	return frame
}

// unseal takes the message, as the broker encoded it, out of what the library received.
func unseal(sealed *amqp.Message) []byte {
	pieces := sealed.Data
	if sealed.Data = nil; len(pieces) == 1 {
		return pieces[0]
	}
	return bytes.Join(pieces, nil)
}
