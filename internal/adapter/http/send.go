package http

import (
	"context"
	"io"
	nethttp "net/http"
	"strconv"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// Send implements adapter.Destination.
func (s *Settings) Send(ctx context.Context, _ adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	results := make([]adapter.Result, len(messages))
	for i := range messages {
		results[i] = s.send(ctx, &messages[i])
	}
	return results
}

func (s *Settings) send(ctx context.Context, message *adapter.Outgoing) adapter.Result {
	ctx, cancel := adapter.AwaitAnswer(ctx, s.Timeout.Std())
	defer cancel()
	s.prepared.Do(s.prepare)
	request, err := s.newRequest(ctx, message)
	if err == nil {
		err = s.authorize(request)
	}
	if err != nil {
		return adapter.Result{Err: err}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return adapter.Result{Err: exchange.AsFailure(adapter.WithoutURL(err), exchange.Unconfirmed)}
	}
	defer response.Body.Close()
	if response.StatusCode == nethttp.StatusUnauthorized && s.tokens != nil {
		s.tokens.forget(request)
	}
	result := s.readResponse(response)
	result.Err = judge(response)
	return result
}

func (s *Settings) prepare() {
	s.client = s.TLS.HTTPClient(s.Timeout.Std())
	if s.OAuth2 != nil {
		s.tokens = s.newTokens()
	}
}

// readResponse keeps what it can: the status has already settled the outcome.
func (s *Settings) readResponse(response *nethttp.Response) (result adapter.Result) {
	limit := int64(s.MaxResponseSize)
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(body)) > limit {
		body, result.Incomplete = body[:limit], exchange.Fail(exchange.Misconfigured, "the response was cut at maxResponseSize, %s", s.MaxResponseSize)
	} else if err != nil {
		result.Incomplete = exchange.Fail(exchange.Unconfirmed, "the response broke off: %s", err)
	}
	result.Response = &exchange.File{ContentType: response.Header.Get("Content-Type"), Body: body}
	return result
}

func judge(response *nethttp.Response) error {
	status, hint := response.StatusCode, ""
	switch status / 100 {
	case 2:
		return nil
	case 3:
		hint = "; redirects are not followed, so set url to the final address"
	}
	failure := exchange.Fail(exchange.KindOfHTTPStatus(status), "the receiver answered %d %s%s", status, nethttp.StatusText(status), hint).WithStatus(status)
	failure.RetryAfter = retryAfter(response)
	return failure
}

func retryAfter(response *nethttp.Response) time.Duration {
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := nethttp.ParseTime(asked); err == nil {
		return time.Until(at)
	}
	return 0
}
