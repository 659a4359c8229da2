package expr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// A run may take baseSteps of jq's machine, and stepsPerByte more for each
	// byte of its document. An ordinary mapping takes under one step a byte.
	baseSteps    = 2_000_000
	stepsPerByte = 20
	// The deadline is for steps that are slow, such as sorting inside a loop.
	baseTime     = 5 * time.Second
	timePerMiB   = time.Second
	stepsPerLook = 64

	// MaxOutput bounds the encoded size of a result.
	MaxOutput = 64 << 20
	maxDepth  = 10_000
)

var (
	errTooLong  = errors.New("the expression ran too long; look for an endless loop or recursion")
	errTooLarge = fmt.Errorf("the result is larger than %d MiB", MaxOutput>>20)
	errTooDeep  = fmt.Errorf("the result is nested more than %d deep", maxDepth)
)

var spent = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// allowance ends a run that takes too long. gojq calls Done before each step,
// so counting the calls needs no timer and gives the same verdict on a busy
// machine as on an idle one.
type allowance struct {
	context.Context
	steps    int
	time     time.Duration
	deadline time.Time
}

func newAllowance(inputSize int) *allowance {
	return &allowance{
		Context: context.Background(),
		steps:   baseSteps + stepsPerByte*inputSize,
		time:    baseTime + timePerMiB*time.Duration(inputSize>>20),
	}
}

func (a *allowance) Done() <-chan struct{} {
	a.steps--
	if a.steps%stepsPerLook == 0 {
		if now := time.Now(); a.deadline.IsZero() {
			a.deadline = now.Add(a.time)
		} else if now.After(a.deadline) {
			a.steps = 0
		}
	}
	if a.steps <= 0 {
		return spent
	}
	return nil
}

func (a *allowance) Err() error {
	if a.steps <= 0 {
		return errTooLong
	}
	return nil
}

// checkSize refuses a value before it is encoded: parts can be shared, so a
// few steps can describe more bytes than the machine has.
func checkSize(value any) error {
	room := MaxOutput
	return measure(value, &room, 0)
}

func measure(value any, room *int, depth int) error {
	*room -= 2
	switch v := value.(type) {
	case string:
		*room -= len(v)
	case json.Number:
		*room -= len(v)
	case []any:
		for _, item := range v {
			if err := descend(item, room, depth); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, item := range v {
			*room -= len(name) + 3
			if err := descend(item, room, depth); err != nil {
				return err
			}
		}
	}
	if *room < 0 {
		return errTooLarge
	}
	return nil
}

func descend(value any, room *int, depth int) error {
	if depth == maxDepth {
		return errTooDeep
	}
	return measure(value, room, depth+1)
}
