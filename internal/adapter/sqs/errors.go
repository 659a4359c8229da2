package sqs

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// explain judges a call that failed as a whole.
func explain(action string, err error) *exchange.Failure {
	response, _ := errors.AsType[*awshttp.ResponseError](err)
	answer, answered := errors.AsType[smithy.APIError](err)
	if response != nil && response.HTTPStatusCode() == http.StatusRequestEntityTooLarge { // it comes without a code
		return exchange.Fail(exchange.Unacceptable, "%s: the request is too large", action).WithStatus(http.StatusRequestEntityTooLarge)
	}
	if !answered || response == nil {
		kind := exchange.Unconfirmed
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
			kind = exchange.Unreachable
		}
		return exchange.Fail(kind, "%s: %s; check region and endpointUrl, and that this node can reach SQS", action, brief(err))
	}
	status := response.HTTPStatusCode()
	failure := judge(action, answer.ErrorCode(), answer.ErrorMessage(), status < http.StatusInternalServerError)
	return failure.WithStatus(cmp.Or(failure.Status, status))
}

// judge goes by parts of a code, which SQS spells with and without a prefix such as AWS.SimpleQueueService.
func judge(action, code, message string, sendersFault bool) *exchange.Failure {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(code), part) })
	}
	fail := func(kind exchange.FailureKind, advice string) *exchange.Failure {
		return exchange.Fail(kind, "%s: %s%s", code, strings.TrimSuffix(message, "."), advice)
	}
	switch {
	case has("throttl", "overlimit"):
		return fail(exchange.Refused, "").WithStatus(http.StatusTooManyRequests)
	case has("kms"):
		return fail(exchange.Unauthorized, "; check the queue's KMS key and the permissions on it")
	case has("accessdenied"):
		return fail(exchange.Unauthorized, "; allow "+action)
	case has("token", "signature", "security", "unrecognizedclient", "accesskey", "requestexpired"):
		// AWS's own words would quote the signed request, session token included.
		return exchange.Fail(exchange.Unauthorized, "%s: AWS does not accept the credentials; check the keys, the region and the server's clock", code)
	case has("nonexistentqueue", "queuedoesnotexist", "invalidaddress"):
		return fail(exchange.Unroutable, "; check the queue's URL and the region")
	case sendersFault && has("invalid", "missingparameter", "toolong"):
		return fail(exchange.Unacceptable, "")
	}
	return fail(exchange.Refused, "")
}

// brief strips the SDK's layers from an error.
func brief(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return judge("sts:AssumeRole", answer.ErrorCode(), answer.ErrorMessage(), true).Message
	}
	return adapter.WithoutURL(err).Error()
}

// judgeEntry is for one entry of a batch call that succeeded as a whole.
func judgeEntry(action string, failed types.BatchResultErrorEntry) *exchange.Failure {
	return judge(action, aws.ToString(failed.Code), aws.ToString(failed.Message), failed.SenderFault)
}
