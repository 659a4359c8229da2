// Package soak runs real nodes under steady load and random faults, then holds
// the history against the promises of docs/guarantees.md.
package soak

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/test/rig"
	"bitween/test/servers"
)

var (
	seed     = flag.Uint64("seed", 1, "chooses the faults, their order and their lengths")
	messages = flag.Int("messages", 10_000, "how many messages to send")
	faults   = flag.Int("faults", 10, "how many faults to cause")
)

// faultInterval is the least time from one fault to the next. Many last longer, and overlap.
const faultInterval = 2 * time.Second

func TestThreeNodesOnPostgres(t *testing.T) {
	w := newWorld(t, rig.Build(t))
	w.startCluster()
	require.Empty(t, w.soak(*messages, *faults, clusterFaults))
}

func TestOneNodeWhoseDiskFills(t *testing.T) {
	t.Parallel()
	w := newWorld(t, rig.Build(t))
	w.startOnSmallDisk(*messages / 10)
	require.Empty(t, w.soak(*messages/10, max(*faults/10, len(diskFaults)), diskFaults))
	require.True(t, w.metFullDisk, "the store never met the full disk")
}

func TestCheckerCatchesAnAcknowledgementBeforeTheCommit(t *testing.T) {
	t.Parallel()
	source := filepath.Join(servers.Root(), "internal", "supervisor", "session.go")
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	broken := string(text)
	// Without the pause, the crash may come just after a commit, and lose nothing.
	for from, to := range map[string]string{
		"err = s.commit(passages)":                        "s.acknowledge(passages); time.Sleep(300 * time.Millisecond); err = s.commit(passages)",
		"s.stages.Go(func() { s.acknowledge(passages) })": "",
		"default:\n\t\t\ts.acknowledge(passages)":         "",
	} {
		require.Contains(t, broken, from)
		broken = strings.Replace(broken, from, to, 1)
	}
	dir := t.TempDir()
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{source: filepath.Join(dir, "session.go")}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "session.go"), []byte(broken), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))

	w := newWorld(t, rig.Build(t, "-overlay", filepath.Join(dir, "overlay.json")))
	w.startCluster()
	require.Contains(t, strings.Join(w.soak(2000, 1, []fault{powerCut}), "\n"), "acknowledged, but never stored")
}

// soak deals faults from a shuffled deck, so that even a short run has each kind.
func (w *world) soak(count, faultCount int, kinds []fault) []string {
	random := rand.New(rand.NewPCG(*seed, 0))
	began := time.Now()
	load := w.startLoad(count, faultCount)
	var deck []fault
	for i := range faultCount {
		if len(deck) == 0 {
			deck = append(deck, kinds...)
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		load.allow(i + 1)
		w.pass(faultInterval / 4)
		w.t.Logf("%4.0fs fault %d: %s", time.Since(began).Seconds(), i+1, deck[0].name)
		deck[0].cause(w, random)
		deck = deck[1:]
		w.pass(faultInterval * 3 / 4)
	}
	w.mend()
	load.wait()
	w.drain()
	broken, summary := check(count, w.history())
	w.t.Logf("%d messages, %d faults, %s: %s", count, faultCount, time.Since(began).Round(time.Second), summary)
	return broken
}
