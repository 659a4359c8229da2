package rig

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakMemory is the most bytes that a running process has had resident. It is
// 0 where there is no /proc.
func (p *Process) PeakMemory() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kibibytes, _ := strconv.Atoi(string(match[1]))
		return kibibytes << 10
	}
	return 0
}

// CPU is the processor time that a process took, once it has ended.
func (p *Process) CPU() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }
