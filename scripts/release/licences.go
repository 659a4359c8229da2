package main

import (
	"encoding/json"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceFile = regexp.MustCompile(`(?i)licen[cs]e|^(copying|notice|patents|epl-|edl-)`)

// addLicences copies the licence files of a directory, and reports whether it has any.
func addLicences(files map[string][]byte, owner, dir string) (found bool) {
	for _, entry := range must(os.ReadDir(dir)) {
		if name := entry.Name(); !entry.IsDir() && licenceFile.MatchString(name) && path.Ext(name) != ".go" {
			files[path.Join("licenses", owner, name)], found = must(os.ReadFile(filepath.Join(dir, name))), true
		}
	}
	return found
}

func requireLicences(files map[string][]byte, owner, dir string) {
	if !addLicences(files, owner, dir) {
		log.Fatalf("%s has no licence file in %s", owner, dir)
	}
}

// addGoLicences looks from each linked package up to its module, since borrowed code may have a licence of its own.
func addGoLicences(files map[string][]byte, env []string) {
	// Some distributions take Go's licence out of GOROOT. This module has the same files.
	requireLicences(files, "go/std", lines(env, "go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys")[0])
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}}\t{{.Module.Dir}}\t{{.ImportPath}}{{end}}"
	for _, line := range lines(env, "go", "list", "-deps", "-f", format, "./cmd/bitween") {
		fields := strings.Split(line, "\t")
		module, dir := fields[0], fields[1]
		requireLicences(files, "go/"+module, dir)
		for linked := fields[2]; linked != module; linked = path.Dir(linked) {
			addLicences(files, "go/"+linked, filepath.Join(dir, strings.TrimPrefix(linked, module)))
		}
	}
}

func addConsoleLicences(files map[string][]byte) {
	var lock struct{ Packages map[string]struct{ Dev bool } }
	check(json.Unmarshal(must(os.ReadFile("console/package-lock.json")), &lock))
	for dir, locked := range lock.Packages {
		// Vite is a tool, but puts its own loader into the bundle.
		if name, ok := strings.CutPrefix(dir, "node_modules/"); ok && (!locked.Dev || name == "vite") {
			requireLicences(files, "console/"+name, filepath.Join("console", dir))
		}
	}
}
