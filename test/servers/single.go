package servers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// single is a server that is one program on one port.
type single struct {
	workspace
	port    int
	log     *os.File
	program *process
}

func newSingle(ctx context.Context, name string) (*single, error) {
	path, err := install(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &single{}
	if s.port, err = freePortBlock(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "bitween-"+name+"-"); err != nil {
		return nil, err
	}
	s.env = []string{"PATH=" + path, "HOME=" + s.dir}
	s.log, err = os.Create(filepath.Join(s.dir, "output.log"))
	return s, err
}

// dropRoot is for a server that refuses to run as root.
func (s *single) dropRoot() error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	return filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, nobody, nobody))
	})
}

// run starts the program and returns when its port is open.
func (s *single) run(ctx context.Context, command ...string) (err error) {
	if s.program, err = s.start(s.log, command...); err != nil {
		return err
	}
	return s.await(ctx, func() bool {
		conn, err := net.Dial("tcp", loopback(s.port))
		return err == nil && conn.Close() == nil
	})
}

func (s *single) await(ctx context.Context, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; its log ends:\n%s", ctx.Err(), logTail(s.log))
		case <-s.program.exited:
			return fmt.Errorf("it ended with %s; its log ends:\n%s", s.program.cmd.ProcessState, logTail(s.log))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// Stop kills the server and removes its data.
func (s *single) Stop() {
	s.program.kill()
	s.log.Close()
	os.RemoveAll(s.dir)
}
