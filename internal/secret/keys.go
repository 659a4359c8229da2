package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"bitween/internal/wholefile"
)

// Keys are those that a store may be encrypted with, newest first. The old ones
// stay, so that the same list opens a store before and after a rotation, and its backups.
type Keys struct {
	// File is empty if the keys were given as text.
	File  string
	text  string
	boxes []*Box
}

// ParseKeys takes keys with white space between them.
func ParseKeys(text string) (*Keys, error) {
	keys := &Keys{text: text}
	for key := range strings.FieldsSeq(text) {
		box, err := NewBox(key)
		if err != nil {
			return nil, err
		}
		keys.boxes = append(keys.boxes, box)
	}
	return keys, nil
}

// ReadKeys finds none in a file that does not exist.
func ReadKeys(path string) (*Keys, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	keys, err := ParseKeys(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	keys.File = path
	return keys, nil
}

// Find returns the key with that ID, or fails with ErrWrongKey.
func (k *Keys) Find(id string) (*Box, error) {
	for _, box := range k.boxes {
		if box.ID() == id {
			return box, nil
		}
	}
	return nil, fmt.Errorf("%w; set BITWEEN_SECRET_KEY to that key, or with SQLite restore the .key file; if it is lost, see bitween key reset --help", ErrWrongKey)
}

// Newest is the first key. A file without one gets one.
func (k *Keys) Newest() (*Box, error) {
	if len(k.boxes) == 0 {
		return k.Next()
	}
	return k.boxes[0], nil
}

// Next is the key to rotate to: a new one, which is on disk when it returns, or the first of those given as text.
func (k *Keys) Next() (*Box, error) {
	if k.File == "" {
		return k.boxes[0], nil
	}
	key := NewKey()
	err := wholefile.Write(k.File, func(temporary string) error { return os.WriteFile(temporary, []byte(key+"\n"+k.text), 0o600) })
	if err != nil {
		return nil, fmt.Errorf("write the secret key: %w", err)
	}
	return NewBox(key)
}

// ID names a key without giving it away.
func (b *Box) ID() string { return b.Fingerprint(nil) }
