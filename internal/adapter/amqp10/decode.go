package amqp10

import (
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"
)

// The library decodes to any depth, and allocates whatever a count asks for.
const (
	maxDepth  = 32
	maxValues = 1 << 18
)

var (
	errMalformed = errors.New("it is not valid AMQP")
	errTooMuch   = fmt.Errorf("it has over %d values or %d levels", maxValues, maxDepth)
)

// decode reads each section that it can. It returns the others as they came, and why.
func decode(encoded []byte) (message *amqp.Message, undecoded []byte, failure error) {
	message = new(amqp.Message)
	for w := (walker{rest: encoded}); len(w.rest) > 0; {
		start := w.rest
		if err := w.value(0); err != nil {
			return message, append(undecoded, start...), err
		}
		section := start[:len(start)-len(w.rest)]
		if err := decodeSection(section, message); err != nil {
			undecoded, failure = append(undecoded, section...), err
		}
	}
	return message, undecoded, failure
}

func decodeSection(section []byte, into *amqp.Message) (err error) {
	defer func() {
		// The library panics on some valid input, such as a map with a described key.
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	return into.UnmarshalBinary(section)
}

// walker steps over encoded values. The high four bits of a type's code tell how, whatever the type.
type walker struct {
	rest   []byte
	values int
}

func (w *walker) value(depth int) error {
	code, err := w.constructor(depth)
	if err != nil {
		return err
	}
	return w.content(code, depth)
}

// constructor steps over any descriptors, and gives the type's code.
func (w *walker) constructor(depth int) (int, error) {
	for ; depth <= maxDepth; depth++ {
		if code, err := w.number(1); code != 0 || err != nil {
			return code, err
		}
		if err := w.value(depth + 1); err != nil {
			return 0, err
		}
	}
	return 0, errTooMuch
}

func (w *walker) content(code, depth int) error {
	if w.values++; w.values > maxValues {
		return errTooMuch
	}
	category := code >> 4
	if category < 0x4 {
		return errMalformed
	}
	if category <= 0x9 {
		return w.skip([]int{0, 1, 2, 4, 8, 16}[category-0x4])
	}
	width := []int{1, 4}[category&1]
	size, err := w.number(width)
	switch {
	case err != nil:
		return err
	case category <= 0xb:
		return w.skip(size)
	}
	return w.items(width, category >= 0xe, depth+1)
}

// items goes by their count, as the library does, and not by their size. An array's share one constructor.
func (w *walker) items(width int, array bool, depth int) error {
	count, err := w.number(width)
	code := 0
	if array && err == nil {
		code, err = w.constructor(depth)
	}
	for ; count > 0 && err == nil; count-- {
		if array {
			err = w.content(code, depth)
		} else {
			err = w.value(depth)
		}
	}
	return err
}

func (w *walker) number(width int) (n int, err error) {
	for _, digit := range w.rest[:min(width, len(w.rest))] {
		n = n<<8 | int(digit)
	}
	return n, w.skip(width)
}

func (w *walker) skip(size int) error {
	if size < 0 || size > len(w.rest) {
		return errMalformed
	}
	w.rest = w.rest[size:]
	return nil
}
