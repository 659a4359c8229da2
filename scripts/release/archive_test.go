package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestArchivesAreRepeatableAndUnpackToAProgramThatRuns(t *testing.T) {
	t.Chdir("../..")
	a := archive{root: "release", program: "bitween", time: time.Unix(1e9, 0).UTC(), files: manual()}
	a.files["bitween"] = []byte("#!/bin/sh\necho ran")
	addGoLicences(a.files, nil)
	require.Equal(t, a.tarGz(), a.tarGz())
	require.Equal(t, a.zip(), a.zip())

	dir := t.TempDir()
	unpack := exec.CommandContext(t.Context(), "tar", "-xzf", "-", "-C", dir)
	unpack.Stdin = bytes.NewReader(a.tarGz())
	require.NoError(t, unpack.Run())
	require.Equal(t, []string{"ran"}, lines(nil, filepath.Join(dir, "release/bitween")))

	packed := a.zip()
	for _, unpacked := range []fs.FS{os.DirFS(dir), must(zip.NewReader(bytes.NewReader(packed), int64(len(packed))))} {
		for _, name := range []string{"LICENSE", "docs/guarantees.md", "examples/orders/bitween.yaml", "licenses/go/modernc.org/sqlite/LICENSE"} {
			content, err := fs.ReadFile(unpacked, "release/"+name)
			require.NoError(t, err)
			require.Equal(t, a.files[name], content)
		}
	}
}
