package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/adapter"
	"bitween/internal/api"
	"bitween/internal/spec"
)

// address says where a running hub is.
type address struct {
	URL    string `default:"http://127.0.0.1:8080" help:"The hub's address."`
	CAFile string `name:"ca-file" placeholder:"FILE" help:"Certificates to trust for an https address, instead of the system's."`

	http *http.Client
}

// client is embedded in each command that talks to a running hub's API.
type client struct {
	address
	Token string `help:"The API token."`
	JSON  bool   `help:"Print JSON."`
}

type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

func post(path string) request { return request{method: http.MethodPost, path: path} }

// send takes a request whose path is from the root.
func (a *address) send(ctx context.Context, r request) (*http.Response, error) {
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(a.URL, "/")+r.path+"?"+r.query.Encode(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errors.New("BITWEEN_URL is not a URL; write it like http://127.0.0.1:8080")
	}
	maps.Copy(httpRequest.Header, r.header)
	if a.http == nil {
		trust, err := (&adapter.TLS{CAFile: a.CAFile}).Config()
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		a.http = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust}}
	}
	response, err := a.http.Do(httpRequest)
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("%w; check the name in BITWEEN_URL, or give its authority as BITWEEN_CA_FILE", unverified)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach Bitween at %s (%w); is it running, and is BITWEEN_URL right?", a.URL, errors.Unwrap(err))
	}
	return response, nil
}

// do returns the body of a successful reply. A configuration's problems come back as spec.Problems.
func (c *client) do(t *terminal, r request) ([]byte, error) {
	header := http.Header{"Authorization": {"Bearer " + c.Token}}
	maps.Copy(header, r.header)
	r.path, r.header = api.Prefix+r.path, header
	response, err := c.send(t.ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return body, err
	}
	if response.StatusCode == http.StatusUnauthorized {
		return nil, errors.New("the token is missing or wrong, or has expired; set BITWEEN_TOKEN to an API token, the one that the first start showed, or the hub's BITWEEN_ADMIN_TOKEN")
	}
	return nil, refusal(response, body)
}

// refusal is the cause that a reply other than a success gives.
func refusal(response *http.Response, body []byte) error {
	if bytes.HasPrefix(body, []byte("Client sent an HTTP request to an HTTPS server")) { // net/http's own reply
		return errors.New("the hub serves HTTPS; start BITWEEN_URL with https://")
	}
	var problem huma.ErrorModel
	_ = json.Unmarshal(body, &problem) // a proxy's answer may be anything
	var problems spec.Problems
	for _, detail := range problem.Errors {
		problems = append(problems, spec.Problem{Path: detail.Location, Message: detail.Message})
	}
	return cmp.Or(problems.Err(), errors.New(cmp.Or(problem.Detail, response.Status)))
}

// fetch decodes a reply.
func fetch[T any](c *client, t *terminal, r request) (reply T, err error) {
	body, err := c.do(t, r)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		err = decoder.Decode(&reply)
	}
	return reply, err
}

// show prints a reply, for people or, with --json, as it is.
func show[T any](c *client, t *terminal, r request, forPeople func(T)) error {
	_, err := showAndKeep(c, t, r, forPeople)
	return err
}

func showAndKeep[T any](c *client, t *terminal, r request, forPeople func(T)) (T, error) {
	reply, err := fetch[T](c, t, r)
	if err == nil && c.JSON {
		err = t.printJSON(reply)
	} else if err == nil {
		forPeople(reply)
	}
	return reply, err
}

// download writes a stored body to standard output, byte for byte.
func (c *client) download(t *terminal, r request) error {
	body, err := c.do(t, r)
	if err == nil {
		_, err = t.out.Write(body)
	}
	return err
}

// paging is embedded in each command that lists.
type paging struct {
	Limit  int    `default:"50" help:"The most to list, up to 1000."`
	Cursor string `help:"Go on from an earlier page."`
}

func (p paging) of(path string) request {
	r := get(path)
	r.query = url.Values{"limit": {fmt.Sprint(p.Limit)}, "cursor": {p.Cursor}}
	return r
}

func showList[T any](c *client, t *terminal, r request, none, heading string, row func(T) []any) error {
	return show(c, t, r, func(list api.List[T]) { printList(t, list, none, heading, row) })
}

func printList[T any](t *terminal, list api.List[T], none, heading string, row func(T) []any) {
	if len(list.Items) == 0 {
		fmt.Fprintln(t.out, none)
		return
	}
	printTable(t, heading, list.Items, row)
	if list.Next != nil {
		fmt.Fprintf(t.err, "More with --cursor %s\n", *list.Next)
	}
}
