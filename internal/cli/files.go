package cli

import (
	"cmp"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
)

// readFile takes - as standard input.
func (t *terminal) readFile(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(t.in)
	}
	return os.ReadFile(name)
}

// labels is embedded in each command that sends a file as a message.
type labels struct {
	ContentType string `help:"Left out, it follows the file's extension."`
}

// of claims no charset: an extension says nothing of it.
func (l labels) of(file string) (contentType, contentEncoding string) {
	file, compressed := strings.CutSuffix(file, ".gz")
	if compressed {
		contentEncoding = "gzip"
	}
	byExtension, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(file)), ";")
	return cmp.Or(l.ContentType, byExtension), contentEncoding
}
