package servers

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// watchParent becomes the program in its arguments, leaving a watcher on the pipe at descriptor 3.
// The pipe closes when we die, however we die; the watcher then cleans up in our place.
const watchParent = `
dir=$1; shift
{ read -r _ <&3; kill -KILL $$; sleep 1; rm -rf "$dir"; kill -KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-`

// A workspace is the temporary directory and the environment that one server's processes share.
type workspace struct {
	dir string
	env []string
	// user, if set, is who its processes run as.
	user *syscall.Credential
}

// A process is a program that cannot outlive this one.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // Set before exited is closed.
}

func (w workspace) start(output io.Writer, command ...string) (*process, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()

	cmd := exec.Command("sh", append([]string{"-c", watchParent, "sh", w.dir}, command...)...)
	cmd.Dir, cmd.Env = w.dir, w.env
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{watched}
	cmd.WaitDelay = time.Second // A child of the program may still hold its output open.
	// Its own group keeps Ctrl-C from stopping the server before its clients.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: w.user}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return nil, fmt.Errorf("start %s: %w", command[0], err)
	}

	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		// The watcher must go before its pipe closes, or it would remove the directory.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		lifeline.Close()
		close(p.exited)
	}()
	return p, nil
}

// wait returns the outcome of the process, killing it if it takes longer than limit.
func (p *process) wait(limit time.Duration) error {
	select {
	case <-p.exited:
		return p.err
	case <-time.After(limit):
		p.kill()
		return fmt.Errorf("killed after %s", limit)
	}
}

func (p *process) terminate(limit time.Duration) error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.wait(limit)
}

// kill does nothing to a process that is nil or has exited.
func (p *process) kill() {
	if p != nil {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
