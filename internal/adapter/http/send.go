package http

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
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
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout.Std(), fmt.Errorf("no answer within %s", s.Timeout))
	defer cancel()
	client, err := s.httpClient()
	if err != nil {
		return adapter.Result{Err: exchange.Fail(exchange.Unreachable, "%s", err)}
	}
	request, err := s.newRequest(ctx, message)
	if err == nil {
		err = s.authorize(request, client)
	}
	if err != nil {
		return adapter.Result{Err: err}
	}
	response, err := client.Do(request)
	if err != nil {
		return adapter.Result{Err: explainTransport(err)}
	}
	defer response.Body.Close()
	if response.StatusCode == nethttp.StatusUnauthorized {
		s.forgetToken(request)
	}
	result := s.readResponse(response)
	result.Err = judge(response)
	return result
}

// httpClient uses no proxy, since the guard could then not see where a request goes.
func (s *Settings) httpClient() (*nethttp.Client, error) {
	s.clientMu.Lock()
	defer s.clientMu.Unlock()
	if s.client == nil {
		config, err := s.TLS.Config()
		if err != nil {
			return nil, err
		}
		s.client = &nethttp.Client{
			CheckRedirect: adapter.NoRedirects,
			Transport: &nethttp.Transport{
				DialContext:     (&net.Dialer{Control: adapter.GuardDial, Timeout: s.Timeout.Std()}).DialContext,
				TLSClientConfig: config, TLSHandshakeTimeout: s.Timeout.Std(), ForceAttemptHTTP2: true,
				HTTP2:               &nethttp.HTTP2Config{SendPingTimeout: 15 * time.Second},
				MaxIdleConnsPerHost: 1000, IdleConnTimeout: 90 * time.Second,
			},
		}
	}
	return s.client, nil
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
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := nethttp.ParseTime(asked); err == nil {
		failure.RetryAfter = time.Until(at)
	}
	return failure
}

func explainTransport(err error) *exchange.Failure {
	kind := exchange.Unconfirmed
	if errors.Is(err, adapter.ErrForbiddenAddress) {
		kind = exchange.Misconfigured
	} else if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		kind = exchange.Unreachable
	}
	return exchange.Fail(kind, "%s", adapter.WithoutURL(err))
}
