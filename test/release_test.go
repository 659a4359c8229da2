package test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/version"
)

func TestVersion(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "")
	hub.Env = append(hub.Env, "BITWEEN_VERSION=v9")
	var build version.Build
	require.NoError(t, json.Unmarshal([]byte(hub.CLI("--version", "--json")), &build))
	require.NotEmpty(t, build.Version)
	require.Equal(t, runtime.GOOS+"/"+runtime.GOARCH, build.Platform)
	require.Contains(t, hub.CLI("version"), build.Version)
	require.Contains(t, hub.CLI(), "Usage: bitween")
}

func TestOnlyServeAndTheHubsAddressComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "informationTypes: [{name: order}]")
	hub.Env = append(hub.Env, "BITWEEN_KEY=stray")
	hub.CLI("send", "order", hub.Write("1.json", `{"n":1}`))
	hub.CLI("send", "order", hub.Write("2.json", `{"n":2}`))
	hub.AwaitCount("kind=document", 2)
}

func TestCompletionOffersCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{"bitween exchange re": {"replay", "retry"}, "bitween apply --dr": {"--dry-run"}} {
		hub := newHub(t, "")
		hub.Env = append(hub.Env, "COMP_LINE="+line)
		require.ElementsMatch(t, want, strings.Fields(hub.CLI()))
	}
}

func TestReadyFollowsTheHub(t *testing.T) {
	t.Parallel()
	hub := startHub(t, "")
	require.Equal(t, "Ready.\n", hub.CLI("ready"))
	output, err := hub.Run("ready", "--url", hub.URL+"/api/v1")
	require.Error(t, err)
	require.Contains(t, output, "not ready: /readyz answered 401")
}
