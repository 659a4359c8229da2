package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Root returns the root of the repository.
func Root() string {
	if _, source, _, _ := runtime.Caller(0); filepath.IsAbs(source) {
		return filepath.Join(filepath.Dir(source), "..", "..")
	}
	// A build with -trimpath does not know where its source is.
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(fmt.Errorf("find the repository: %w", err))
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
}

// ErrCannotInstall means that no package manager here has a program.
var ErrCannotInstall = errors.New("cannot install")

// install installs a program if it is missing and returns a PATH that finds it.
func install(ctx context.Context, name string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(Root(), "scripts", "install.sh"), name)
	cmd.Stderr = os.Stderr // A download takes a while, and sudo may ask for a password.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	dirs, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w %s: %w", ErrCannotInstall, name, err)
	}
	return strings.TrimSpace(string(dirs)) + ":" + os.Getenv("PATH"), nil
}
