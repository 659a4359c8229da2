package exchange

import (
	"errors"
	"fmt"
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
	Kind    FailureKind `json:"kind" enum:"expression,configuration,rejected,connection,authentication,unroutable,refused,unconfirmed"`
	Message string      `json:"message"`
	// Status is the destination's own code, such as an HTTP status.
	Status int `json:"status,omitempty"`
}

// Fail makes a Failure of the given kind.
func Fail(kind FailureKind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// AsFailure returns the Failure in err's chain, or makes one of the fallback kind.
func AsFailure(err error, fallback FailureKind) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return &Failure{Kind: failure.Kind, Message: err.Error(), Status: failure.Status}
	}
	return &Failure{Kind: fallback, Message: err.Error()}
}

func (f *Failure) Error() string { return f.Message }

// WithStatus adds the destination's own code.
func (f *Failure) WithStatus(status int) *Failure {
	f.Status = status
	return f
}

// MayPass reports whether the same attempt could succeed later.
func (f *Failure) MayPass() bool {
	return f.Kind != BadExpression && f.Kind != Misconfigured && f.Kind != Unacceptable
}

// Outcome is the status of an attempt that ended in f.
func (f *Failure) Outcome() Status {
	if f.Kind == Unacceptable {
		return Rejected
	}
	return Failed
}
