package version

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheReleaseOutranksWhatGoKnows(t *testing.T) {
	info := &debug.BuildInfo{Main: debug.Module{Version: "v0.0.0-1+dirty"}, Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}}}
	require.Equal(t, "v1.2.3", describe("v1.2.3", info).Version)
	require.Equal(t, "abc", describe("v1.2.3", info).Commit)
	require.Equal(t, "v0.0.0-1+dirty", describe("", info).Version)
	require.Equal(t, "(devel)", describe("", new(debug.BuildInfo)).Version)
}
