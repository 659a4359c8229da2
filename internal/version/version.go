// Package version says which build of Bitween this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"
)

// release is set by the linker in a release and in the image.
var release string

// Build describes a binary.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current describes the running binary.
var Current = sync.OnceValue(func() Build {
	info, _ := debug.ReadBuildInfo()
	return describe(release, cmp.Or(info, new(debug.BuildInfo)))
})

// String is the release's version, else the one that Go took from git, else "(devel)".
func String() string { return Current().Version }

func describe(release string, info *debug.BuildInfo) Build {
	build := Build{Version: cmp.Or(release, info.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Commit = setting.Value
		}
	}
	return build
}
