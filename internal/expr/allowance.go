package expr

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"
)

type limits struct {
	steps int
	// time is for steps that are slow, such as sorting inside a loop.
	time   time.Duration
	memory int
}

// Every run has the base, and more for the size of its document.
var base = limits{steps: 5_000_000, time: 5 * time.Second, memory: 128 << 20}

const (
	// An ordinary mapping takes under one step of jq's machine for each byte.
	stepsPerByte = 20
	timePerMiB   = time.Second
	// Decoded, a document takes ten to twenty times its size.
	memoryPerByte = 32
)

const (
	// The clock is read this rarely while steps are quick, and at each step
	// after a slow or large one.
	maxStepsPerLook = 64
	slowLook        = time.Millisecond
	largeCharge     = 1 << 20
	// What jq's machine makes by itself cannot be seen, so its time is charged
	// at about the rate at which a core fills new memory.
	bytesPerNanosecond = 2
)

var (
	errTooLong       = errors.New("the expression ran too long; look for an endless loop or recursion")
	errTooSlow       = errors.New("one step of the expression would take too long on values this large")
	errTooMuchMemory = errors.New("the expression needs too much memory; look for a value that grows in a loop")
)

var spent = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// allowance ends a run that takes too many steps, or too much time or memory,
// in a way that try cannot catch. gojq calls Done before each step, so it needs
// no timer, and the count gives the same verdict on a busy machine as on an idle one.
type allowance struct {
	context.Context
	err error

	steps                   int
	untilLook, stepsPerLook int
	time                    time.Duration
	firstLook, lastLook     time.Time

	memory, charged int
	// heapAtStart is zero until the run has been charged enough to be worth watching.
	heapAtStart int

	// text is the long string that the run last added to.
	text strings.Builder
}

func newAllowance(inputSize int) *allowance {
	return &allowance{
		Context:      context.Background(),
		steps:        base.steps + stepsPerByte*inputSize,
		untilLook:    maxStepsPerLook,
		stepsPerLook: maxStepsPerLook,
		time:         base.time + timePerMiB*time.Duration(inputSize>>20),
		memory:       base.memory + memoryPerByte*inputSize,
	}
}

func (a *allowance) Done() <-chan struct{} {
	a.untilLook--
	if a.untilLook > 0 {
		return nil
	}
	if a.err == nil {
		a.err = a.look()
	}
	if a.err != nil {
		return spent
	}
	return nil
}

func (a *allowance) Err() error { return a.err }

func (a *allowance) look() error {
	if a.firstLook.IsZero() {
		a.firstLook = time.Now()
		a.lastLook = a.firstLook
	}
	elapsed := time.Since(a.lastLook)
	a.lastLook = a.lastLook.Add(elapsed)
	a.steps -= a.stepsPerLook
	if a.steps <= 0 || a.lastLook.Sub(a.firstLook) > a.time {
		return errTooLong
	}
	a.stepsPerLook = min(2*a.stepsPerLook, maxStepsPerLook)
	if elapsed > slowLook {
		a.stepsPerLook = 1
	}
	a.untilLook = a.stepsPerLook
	// One pause may be the scheduler's doing, so it cannot use up the allowance.
	a.charged += min(int(elapsed)*bytesPerNanosecond, a.memory/4)
	return a.reserve(0)
}

// reserve is called before a step that makes size bytes. Most of what a run
// makes is soon garbage, so when the charges pass the limit they are reduced to
// the growth of the heap. The heap is the whole process's, which is why a run
// that has made little is never judged by it.
func (a *allowance) reserve(size int) error {
	if size > a.memory {
		return a.end(errTooMuchMemory)
	}
	if size >= largeCharge {
		a.untilLook, a.stepsPerLook = 1, 1
	}
	a.charged += size
	if a.charged >= largeCharge && !a.isWatched() {
		a.heapAtStart = heapInUse()
	}
	if a.charged <= a.memory {
		return nil
	}
	a.charged = heapInUse() - a.heapAtStart + size
	if a.charged > a.memory {
		runtime.GC()
		a.charged = heapInUse() - a.heapAtStart + size
	}
	if a.charged > a.memory {
		return a.end(errTooMuchMemory)
	}
	// A run that stays just under its limit must not collect at every step.
	a.charged = min(max(a.charged, 0), a.memory-a.memory/8)
	return nil
}

func (a *allowance) isWatched() bool { return a.heapAtStart != 0 }

// foresee is called before a step that may be long, since none can be interrupted.
func (a *allowance) foresee(count int, each time.Duration) error {
	if float64(count)*float64(each) > float64(a.time) {
		return a.end(errTooSlow)
	}
	return nil
}

// end stops the run before its next step.
func (a *allowance) end(err error) error {
	a.err, a.untilLook = err, 0
	return err
}

func heapInUse() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
