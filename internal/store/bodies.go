package store

import (
	"github.com/klauspost/compress/s2"
)

// From packedFrom, compressing a message's body takes no more time than writing the bytes that it saves.
const packedFrom = 512

// packed is what a message's body is stored as: an S2 block exactly if it is shorter than the row's size.
func packed(body []byte) []byte {
	if len(body) >= packedFrom {
		if block := s2.Encode(nil, body); len(block) < len(body)-len(body)/8 {
			return block
		}
	}
	return blob(body)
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
