// Package wholefile writes files that a crash leaves whole, or as they were.
package wholefile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Write has fill write to an empty file that only its owner can read, and moves that to path once it is on disk.
func Write(path string, fill func(temporary string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file.Name()), file.Sync(), file.Close()); err != nil {
		return err
	}
	// Windows cannot sync a directory.
	if err := os.Rename(file.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	directory, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
