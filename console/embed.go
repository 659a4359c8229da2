// Package console serves the web console's committed build.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed dist
var build embed.FS

const (
	// assets holds files that have a hash of their content in their names.
	assets = "/assets/"
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// Handler serves the assets, and the page at every other path, which the page then routes.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, caching := "/index.html", "no-cache"
		if strings.HasPrefix(r.URL.Path, assets) {
			name, caching = r.URL.Path, "public, max-age=31536000, immutable"
		}
		found := files()[name]
		if found == nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", caching)
		header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
		header.Set("ETag", found.etag)
		header.Add("Vary", "Accept-Encoding")
		body := found.plain
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			header.Set("Content-Encoding", "gzip")
			body = found.gzipped()
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
	})
}

type file struct {
	etag    string
	plain   []byte
	gzipped func() []byte
}

// files waits for the first request, so that a hub whose console is never opened pays nothing.
var files = sync.OnceValue(func() map[string]*file {
	byPath := map[string]*file{}
	names, _ := fs.Glob(build, "dist"+assets+"*")
	for _, name := range append(names, "dist/index.html") {
		plain, _ := build.ReadFile(name)
		byPath[strings.TrimPrefix(name, "dist")] = &file{
			etag:    fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(plain)),
			plain:   plain,
			gzipped: sync.OnceValue(func() []byte { return compress(plain) }),
		}
	}
	return byPath
})

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(plain) // a Buffer takes everything
	_ = writer.Close()
	return packed.Bytes()
}
