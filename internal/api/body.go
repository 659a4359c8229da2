package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"bitween/internal/exchange"
	"bitween/internal/format"
	"bitween/internal/spec"
)

const (
	bodyTimeout      = 5 * time.Minute
	maxConfiguration = 16 << 20
)

// Upload is embedded in the input of a call that reads its own body: a
// document must keep its bytes, and a resource has the catalog's validation.
type Upload struct {
	request *http.Request
	writer  http.ResponseWriter
}

// Resolve implements huma.Resolver.
func (u *Upload) Resolve(ctx huma.Context) []error {
	u.request, u.writer = humago.Unwrap(ctx)
	return nil
}

func (u *Upload) read(limit int) ([]byte, error) {
	tooLarge := func() error {
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %s", spec.Size(limit)))
	}
	if u.request.ContentLength > int64(limit) {
		return nil, tooLarge()
	}
	_ = http.NewResponseController(u.writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(u.writer, u.request.Body, int64(limit)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	} else if err != nil {
		return nil, huma.Error400BadRequest("the body broke off: " + err.Error())
	}
	return body, nil
}

var errNoBody = huma.Error400BadRequest("the body is empty; send a JSON object")

func (u *Upload) readTree() (map[string]any, error) { return u.readTreeOf(maxConfiguration) }

func (u *Upload) readTreeOf(limit int) (map[string]any, error) {
	body, err := u.read(limit)
	if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		return nil, errNoBody
	}
	value, err := format.Reading{}.Reader().Decode(&exchange.Message{Body: body})
	if err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	tree, ok := value.(map[string]any)
	if !ok {
		return nil, huma.Error400BadRequest("the body must be a JSON object")
	}
	return tree, nil
}

// taking documents the body of a call that reads it through Upload.
func taking(operation huma.Operation, contentType string, schema *huma.Schema) huma.Operation {
	// As an extension, since huma would read a body that the operation itself declares.
	operation.Extensions = map[string]any{"requestBody": &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{contentType: {Schema: schema}}}}
	return operation
}

// mayTake is taking for a body that can be left out.
func mayTake(operation huma.Operation, contentType string, schema *huma.Schema) huma.Operation {
	operation = taking(operation, contentType, schema)
	operation.Extensions["requestBody"].(*huma.RequestBody).Required = false
	return operation
}

// giving documents a reply that is not JSON.
func giving(operation huma.Operation, contentType string) huma.Operation {
	operation.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{contentType: {Schema: rawBytes}}}}
	return operation
}

var rawBytes = &huma.Schema{Type: huma.TypeString, Format: "binary"}

const (
	downloadType = "application/octet-stream"
	sandbox      = "sandbox; default-src 'none'"
)

// Download is a stored body. It is served so that no browser will run it.
type Download struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Policy      string `header:"Content-Security-Policy"`
	Body        []byte
}

func download(body []byte) *Download {
	return &Download{ContentType: downloadType, Disposition: "attachment", Policy: sandbox, Body: body}
}
