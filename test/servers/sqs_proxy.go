package servers

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
)

// SQSProxy stands before moto. It counts calls, and fakes the answers that
// moto never gives: denials, throttling and batches that fail in part.
type SQSProxy struct {
	*httptest.Server

	mu    sync.Mutex
	calls map[string]int
	fakes map[string]SQSFake
}

// SQSFake answers a call's JSON, or gives status 0 to let moto answer.
type SQSFake func(request []byte) (status int, answer string)

// SQSError is a fake that fails each call with a code.
func SQSError(status int, code string) SQSFake {
	return func([]byte) (int, string) {
		return status, fmt.Sprintf(`{"__type":"com.amazonaws.sqs#%s","message":"faked"}`, code)
	}
}

// NewSQSProxy listens on loopback until it is closed.
func NewSQSProxy(target string) (*SQSProxy, error) {
	parsed, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	p := &SQSProxy{calls: map[string]int{}, fakes: map[string]SQSFake{}}
	moto := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(parsed) }, ErrorLog: log.New(io.Discard, "", 0)}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
		request, _ := io.ReadAll(r.Body)
		p.mu.Lock()
		p.calls[action]++
		fake := p.fakes[action]
		p.mu.Unlock()
		if fake != nil {
			if status, answer := fake(request); status != 0 {
				w.Header().Set("Content-Type", "application/x-amz-json-1.0")
				w.WriteHeader(status)
				fmt.Fprint(w, answer)
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(request))
		moto.ServeHTTP(w, r)
	}))
	return p, nil
}

// Fake sets the fake for an action, such as SendMessageBatch, or with nil removes it.
func (p *SQSProxy) Fake(action string, fake SQSFake) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fakes[action] = fake
}

// Calls counts the calls of the given actions so far.
func (p *SQSProxy) Calls(actions ...string) (total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, action := range actions {
		total += p.calls[action]
	}
	return total
}

// Close does not wait for long polls.
func (p *SQSProxy) Close() {
	p.CloseClientConnections()
	p.Server.Close()
}
