// Package rig drives the built binary and a real broker, as a user would. The
// tests, the demo and the benchmark share it.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"time"
)

// T is the part of testing.TB that a rig needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// Program is a T for code that is not a test.
type Program struct {
	ctx      context.Context
	cleanups []func()
	failed   bool
}

// Main runs a program, cleans up after it, and exits if it failed.
func Main(run func(*Program)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	ok := (&Program{ctx: ctx}).Run(run)
	if stop(); !ok {
		os.Exit(1)
	}
}

// Run runs a part with its own cleanups, and reports whether it succeeded.
func (p *Program) Run(run func(*Program)) bool {
	part, done := &Program{ctx: p.ctx}, make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(part.cleanups) {
				cleanup()
			}
		}()
		run(part)
	}()
	<-done
	return !part.failed
}

// Must is Run for a part whose failure is the whole's.
func (p *Program) Must(run func(*Program)) {
	if !p.Run(run) {
		p.failed = true
		runtime.Goexit()
	}
}

func (p *Program) Helper()                  {}
func (p *Program) Cleanup(f func())         { p.cleanups = append(p.cleanups, f) }
func (p *Program) Context() context.Context { return p.ctx }

func (p *Program) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	p.failed = true
	runtime.Goexit()
}

// Check stops at an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// TempDir is removed at cleanup.
func TempDir(t T) string {
	dir, err := os.MkdirTemp("", "bitween-")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// patience is far more than anything should take: it only turns a hang into a failure.
const patience = 2 * time.Minute

// Await polls until observe gives want.
func Await[V comparable](t T, what string, want V, observe func() V) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		got := observe()
		if got == want {
			return
		}
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("gave up waiting for %s to be %v; it is %v", what, want, got)
		}
		time.Sleep(pause)
	}
}
