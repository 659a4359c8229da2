package rig

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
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

// CPUSoFar is the same of a running process, to a hundredth of a second. It is 0 where there is no /proc.
func (p *Process) CPUSoFar() (total time.Duration) {
	const userTime, systemTime, tick = 13, 14, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
	for i, field := range strings.Fields(string(stat)) {
		if ticks, _ := strconv.Atoi(field); i == userTime || i == systemTime {
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
