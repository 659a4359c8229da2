package format

import (
	"bytes"
	"fmt"
)

const (
	// maxSize bounds a decompressed body, the parts of a message together, and XML or CSV output.
	maxSize  = 64 << 20
	maxParts = 100_000
	// maxDepth is sonic's limit on nesting, which XML shares.
	maxDepth = 4095
	// A few bytes of text can become an object of 350 bytes or a value of 50, so both are counted.
	maxObjects = 1_000_000
	maxValues  = 5_000_000
	// maxWidth bounds the cells of a row and the attributes of an element.
	maxWidth = 250_000
)

var (
	errTooDeep      = fmt.Errorf("nested more than %d deep", maxDepth)
	errTooWide      = fmt.Errorf("more than %d cells or attributes stand in one row or element", maxWidth)
	errOutputTooBig = fmt.Errorf("the output is larger than %d MiB", maxSize>>20)
)

// budget counts what one document has been decoded into.
type budget struct{ objects, values int }

func (b *budget) add(objects, values int) error {
	b.objects += objects
	b.values += values
	if b.objects > maxObjects || b.values > maxValues {
		return fmt.Errorf("the document has more than %d rows or objects, or %d values; send it in smaller pieces", maxObjects, maxValues)
	}
	return nil
}

// widthGuard feeds a parser that gathers a whole row or tag before it returns.
// It fails once too many marks have been read since seen was last reset.
type widthGuard struct {
	unread []byte
	mark   []byte
	seen   int
}

func (g *widthGuard) Read(into []byte) (int, error) {
	if g.seen > maxWidth {
		return 0, errTooWide
	}
	n, err := bytes.NewReader(g.unread).Read(into)
	g.unread = g.unread[n:]
	g.seen += bytes.Count(into[:n], g.mark)
	return n, err
}
