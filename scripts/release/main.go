// Release builds an archive for each platform, and their checksums. Run it with `make release`.
// The same commit, version and Go toolchain give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	version   = flag.String("version", "", "the release's version")
	platforms = flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "what to build for")
	out       = flag.String("out", "dist", "the directory to write to")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(*version) {
		log.Fatalf("the version %q must be like v1.2.3", *version)
	}
	check(os.MkdirAll(*out, 0o755))
	committed := must(time.Parse(time.RFC3339, lines(nil, "git", "log", "-1", "--format=%cI")[0])).UTC()

	var checksums bytes.Buffer
	for platform := range strings.SplitSeq(*platforms, ",") {
		system, processor, _ := strings.Cut(platform, "/")
		// The builder's own settings must not reach the binary.
		env := []string{"GOOS=" + system, "GOARCH=" + processor, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off"}
		program, extension, pack := "bitween", ".tar.gz", archive.tarGz
		if system == "windows" {
			program, extension, pack = "bitween.exe", ".zip", archive.zip
		}
		a := archive{root: fmt.Sprintf("bitween_%s_%s_%s", *version, system, processor), time: committed, program: program, files: manual()}
		a.files[program] = build(env)
		addGoLicences(a.files, env)
		addConsoleLicences(a.files)

		packed, name := pack(a), a.root+extension
		check(os.WriteFile(filepath.Join(*out, name), packed, 0o644))
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(packed), name)
		log.Println(filepath.Join(*out, name))
	}
	check(os.WriteFile(filepath.Join(*out, "checksums.txt"), checksums.Bytes(), 0o644))
}

func build(env []string) []byte {
	path := filepath.Join(*out, "building")
	defer os.Remove(path)
	lines(env, "go", "build", "-trimpath", "-ldflags=-s -w -X bitween/internal/version.release="+*version, "-o", path, "./cmd/bitween")
	return must(os.ReadFile(path))
}

// manual takes only what git tracks, so that a stray .env or store stays out.
func manual() map[string][]byte {
	files := map[string][]byte{}
	for _, name := range lines(nil, "git", "ls-files", "LICENSE", "README.md", "CHANGELOG.md", "docs", "examples", "deploy", ":!*.go", ":!deploy/compose.yaml") {
		files[name] = must(os.ReadFile(name))
	}
	return files
}

// lines runs a program and returns what it printed.
func lines(env []string, program string, args ...string) []string {
	command := exec.Command(program, args...) //nolint:noctx // an interrupt reaches it from the terminal
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	return strings.FieldsFunc(string(must(command.Output())), func(r rune) bool { return r == '\n' })
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
