package store

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// From packedFrom, compressing a message's body takes no more time than writing the bytes that it saves.
const packedFrom = 512

// packer lends one transaction the memory for its compressed bodies.
type packer struct{ blocks []byte }

var packers = sync.Pool{New: func() any { return new(packer) }}

// pack gives what a message's body is stored as: an S2 block exactly if it is shorter than the row's size.
func (p *packer) pack(body []byte) []byte {
	if len(body) >= packedFrom {
		p.blocks = slices.Grow(p.blocks, s2.MaxEncodedLen(len(body)))
		if block := s2.Encode(p.blocks[len(p.blocks):], body); len(block) < len(body)-len(body)/8 {
			p.blocks = p.blocks[:len(p.blocks)+len(block)]
			return block
		}
	}
	return blob(body)
}

// release ends the life of all that it has packed.
func (p *packer) release() {
	const mostKept = 8 << 20
	if p.blocks = p.blocks[:0]; cap(p.blocks) <= mostKept {
		packers.Put(p)
	}
}

// bodyColumns are read by bodyTargets.
const bodyColumns = "size, body"

func bodyTargets(body *[]byte) []any {
	var size int
	return []any{&size, scanner[[]byte](func(stored []byte) (err error) {
		*body = stored
		if len(stored) < size {
			*body, err = s2.Decode(nil, stored)
		}
		return err
	})}
}
