package http

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	nethttp "net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

func (s *Settings) newRequest(ctx context.Context, message *adapter.Outgoing) (*nethttp.Request, error) {
	address, err := message.RenderURL("url", s.URL)
	if err != nil {
		return nil, err
	}
	body := message.Body
	if s.Method == nethttp.MethodGet {
		body = nil
	}
	request, err := nethttp.NewRequestWithContext(ctx, s.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, exchange.Fail(exchange.BadExpression, "url: is not a valid URL once its values are filled in")
	}
	header := request.Header
	header.Set("User-Agent", "Bitween")
	header.Set("Idempotency-Key", message.MessageID)
	if s.Method != nethttp.MethodGet {
		header.Set("Content-Type", cmp.Or(ifValid(message.ContentType), message.Scope.Decoder().ContentType()))
		if encoding := strings.ToLower(message.ContentEncoding); slices.Contains(compressions, encoding) {
			header.Set("Content-Encoding", encoding)
		}
	}
	for name, value := range message.Trace.Headers() {
		header.Set(name, value)
	}
	for name, template := range s.Headers {
		value, err := message.Render("headers."+name, template)
		if err != nil {
			return nil, err
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, exchange.Fail(exchange.BadExpression, "headers.%s: the value holds a line break or another control character", name)
		}
		header.Set(name, value)
	}
	request.Host = cmp.Or(header.Get("Host"), request.Host)
	if key, _ := s.signingKey(); len(key) > 0 {
		sign(header, key, message.MessageID, body)
	}
	return request, nil
}

func ifValid(headerValue string) string {
	if httpguts.ValidHeaderFieldValue(headerValue) {
		return headerValue
	}
	return ""
}

// compressions are all that HTTP's Content-Encoding can mean. Spring and Celery
// put a charset in a message's, which a server would refuse.
var compressions = []string{"gzip", "deflate", "br", "zstd", "compress"}

// sign follows https://www.standardwebhooks.com.
func sign(header nethttp.Header, key []byte, id string, body []byte) {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.", id, timestamp)
	mac.Write(body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
