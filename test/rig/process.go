package rig

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"bitween/test/servers"
)

// Build compiles the binary and returns its path.
func Build(t T, flags ...string) string {
	binary := filepath.Join(TempDir(t), "bitween")
	build := exec.Command("go", append(append([]string{"build", "-o", binary}, flags...), "./cmd/bitween")...)
	build.Dir = servers.Root()
	if !slices.Contains(flags, "-race=true") {
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released, and as the build cache has it
	}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return binary
}

// Process is a program that is killed at cleanup.
type Process struct {
	*exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Spawn starts a program with env added to this one's environment.
func Spawn(t T, dir string, env []string, name string, args ...string) *Process {
	p := &Process{Cmd: exec.Command(name, args...), exited: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = dir, append(os.Environ(), env...), p, p
	Check(t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Log is everything that the process has printed.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Kill is kill -9.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Terminate sends SIGTERM, waits, and returns the exit code.
func (p *Process) Terminate() int { return p.end(syscall.SIGTERM) }

// Freeze stops the process where it stands, until Thaw.
func (p *Process) Freeze() { _ = p.Process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { _ = p.Process.Signal(syscall.SIGCONT) }

func (p *Process) end(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.exited
	return p.ProcessState.ExitCode()
}
