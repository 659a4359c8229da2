package exchange

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// FailureKind says what went wrong with an attempt, and so whether trying
// again unchanged can help.
type FailureKind string

const (
	// BadExpression is a condition, mapping or setting that failed on this document.
	BadExpression FailureKind = "expression"
	// Misconfigured is a subscription that is gone or no longer fits the document.
	Misconfigured FailureKind = "configuration"
	// Unacceptable is a message that the destination will never take.
	Unacceptable FailureKind = "rejected"

	// Cancelled is a pending attempt that someone called off.
	Cancelled FailureKind = "cancelled"

	Unreachable  FailureKind = "connection"
	Unauthorized FailureKind = "authentication"
	Unroutable   FailureKind = "unroutable"
	// Refused is a destination that cannot take the message now.
	Refused FailureKind = "refused"
	// Unconfirmed is a message that was sent and may or may not have arrived.
	Unconfirmed FailureKind = "unconfirmed"
)

// Failure is the reason that an attempt did not succeed.
type Failure struct {
	Kind    FailureKind `json:"kind" enum:"expression,configuration,rejected,connection,authentication,unroutable,refused,unconfirmed,cancelled"`
	Message string      `json:"message"`
	// Status is the destination's own code, such as an HTTP status.
	Status int `json:"status,omitempty"`
	// RetryAfter is how long the destination asked to be left alone.
	RetryAfter time.Duration `json:"-"`
}

// Fail makes a Failure of the given kind.
func Fail(kind FailureKind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// AsFailure returns the Failure in err's chain, or makes one of the fallback kind.
func AsFailure(err error, fallback FailureKind) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		whole := *failure
		whole.Message = err.Error()
		return &whole
	}
	return &Failure{Kind: fallback, Message: err.Error()}
}

func (f *Failure) Error() string { return f.Message }

// WithStatus adds the destination's own code.
func (f *Failure) WithStatus(status int) *Failure {
	f.Status = status
	return f
}

// IsTheDestinations reports whether any other message would have failed too.
func (f *Failure) IsTheDestinations() bool {
	return f.Kind == Unreachable || f.Kind == Unauthorized || f.Kind == Unconfirmed || f.Status == 429 || f.Status >= 502 && f.Status <= 504
}

// Outcome is the status of an attempt that ended in f.
func (f *Failure) Outcome() Status {
	if f.Kind == Unacceptable {
		return Rejected
	}
	return Failed
}

// KindOfHTTPStatus judges a status that is no success. Credentials get mended, so 401 and 403 are not final.
func KindOfHTTPStatus(status int) FailureKind {
	switch {
	case status == 0:
		return Unreachable
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return Unauthorized
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return Refused
	}
	return Unacceptable
}
