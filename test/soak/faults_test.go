package soak

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/test/rig"
	"bitween/test/servers"
)

type fault struct {
	name  string
	cause func(w *world, random *rand.Rand)
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(longest)))
}

func (w *world) proxy(random *rand.Rand) *servers.Proxy {
	return pick(random, w.toRabbit, w.toRabbit, w.toPostgres, w.toPostgres, w.toSQS)
}

var kill = fault{"kill -9 a node", func(w *world, random *rand.Rand) {
	n := pick(random, w.nodes...)
	n.Kill()
	n.restartAt = time.Now().Add(upTo(random, 8*time.Second))
}}

var powerCut = fault{"PostgreSQL crashes, then every node", func(w *world, _ *rand.Rand) {
	w.postgres.Crash()
	w.pass(500 * time.Millisecond)
	for _, n := range w.nodes {
		n.Kill()
	}
	require.NoError(w.t, w.postgres.Start(w.t.Context()))
}}

var clusterFaults = []fault{
	kill, powerCut,
	{"freeze a node", func(w *world, random *rand.Rand) {
		n := pick(random, w.nodes...)
		n.Freeze()
		n.thawAt = time.Now().Add(3*time.Second + upTo(random, 7*time.Second))
	}},
	{"SIGTERM or disable a node", func(w *world, random *rand.Rand) {
		n := pick(random, w.nodes...)
		if random.IntN(2) == 0 {
			_ = n.Process.Process.Signal(syscall.SIGTERM)
			return
		}
		n.try("/nodes/"+n.name+"/disable", "", "")
		w.pass(upTo(random, 2*time.Second))
		for _, other := range w.nodes {
			other.try("/nodes/"+n.name+"/enable", "", "")
		}
	}},
	{"restart PostgreSQL", func(w *world, random *rand.Rand) {
		w.postgres.Crash()
		w.pass(upTo(random, 6*time.Second))
		require.NoError(w.t, w.postgres.Start(w.t.Context()))
	}},
	{"restart RabbitMQ", func(w *world, _ *rand.Rand) {
		require.NoError(w.t, w.rabbit.Halt())
		require.NoError(w.t, w.rabbit.Start(w.t.Context()))
	}},
	{"cut connections", func(w *world, random *rand.Rand) { w.proxy(random).Cut() }},
	{"silence connections", func(w *world, random *rand.Rand) { w.proxy(random).Silence() }},
	{"lose the reply to a commit", func(w *world, random *rand.Rand) {
		w.toPostgres.LoseReplyTo(pick(random, "routed", "succeeded"), "COMMIT")
	}},
	{"change settings", func(w *world, random *rand.Rand) {
		config := w.config(100+random.IntN(2000), pick(random, "oneNode", "everyNode"))
		rig.Await(w.t, "a node taking the change", true, func() bool {
			w.pass(time.Millisecond)
			return slices.ContainsFunc(w.nodes, func(n *node) bool { return n.try("/apply", config, "") })
		})
	}},
}

var diskFaults = []fault{
	kill,
	{"fill the disk", func(w *world, random *rand.Rand) {
		w.withFullDisk(func() { w.pass(time.Second + upTo(random, 3*time.Second)) })
	}},
	{"fill the disk, then kill -9", func(w *world, _ *rand.Rand) {
		w.withFullDisk(func() {
			w.pass(2 * time.Second)
			w.nodes[0].Kill()
			w.pass(time.Second)
		})
	}},
}

func (w *world) withFullDisk(meanwhile func()) {
	filler, err := os.Create(filepath.Join(w.disk, "filler"))
	require.NoError(w.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	require.ErrorIs(w.t, err, syscall.ENOSPC)
	meanwhile()
	w.metFullDisk = w.metFullDisk || strings.Contains(w.nodes[0].Log(), "disk is full")
	require.NoError(w.t, errors.Join(filler.Close(), os.Remove(filler.Name())))
}
