package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// AwaitAnswer is context.WithTimeout, with a cause that says how long was waited.
func AwaitAnswer(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, noAnswer(timeout))
}

// noAnswer is worded only when it is read, since nearly every one goes unused.
type noAnswer time.Duration

func (n noAnswer) Error() string { return "no answer within " + time.Duration(n).String() }

// ExplainSocket words the error, if any, of a broker's socket whose reads wait for at most silence.
func ExplainSocket(err error, silence time.Duration) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the broker has been silent for %s", silence)
	case errors.Is(err, io.EOF):
		return errors.New("the broker closed the connection")
	}
	return err
}
