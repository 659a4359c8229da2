package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"maps"
	"slices"
	"time"
)

// archive takes no order, time, owner or mode from the machine that builds it.
type archive struct {
	root, program string
	time          time.Time
	files         map[string][]byte
}

func (a archive) tarGz() []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	writer := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		header := &tar.Header{Name: a.root + "/" + name, Size: int64(len(a.files[name])), Mode: 0o644, ModTime: a.time}
		if name == a.program {
			header.Mode = 0o755
		}
		check(writer.WriteHeader(header))
		must(writer.Write(a.files[name]))
	}
	check(writer.Close())
	check(compressor.Close())
	return packed.Bytes()
}

func (a archive) zip() []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		entry := must(writer.CreateHeader(&zip.FileHeader{Name: a.root + "/" + name, Method: zip.Deflate, Modified: a.time}))
		must(entry.Write(a.files[name]))
	}
	check(writer.Close())
	return packed.Bytes()
}
