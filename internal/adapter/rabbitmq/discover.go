package rabbitmq

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/adapter"
)

// Discover implements adapter.Source. AMQP itself cannot list queues.
func (s *Settings) Discover(ctx context.Context, configured []string, cursor string) (found []adapter.Found, next string, err error) {
	if s.ManagementURL == "" {
		for _, queue := range configured {
			found = append(found, adapter.Found{Endpoint: queue})
		}
	} else if page, err := strconv.Atoi(cmp.Or(cursor, "1")); err != nil {
		return nil, "", errors.New("the cursor is not one that Discover gave")
	} else if found, next, err = s.listQueues(ctx, page); err != nil {
		return nil, "", err
	}

	// The management API's figures are some seconds old. Other people's queues keep
	// them, because asking a queue itself renews its expiry.
	c, err := s.Connect(ctx, adapter.ConnectOptions{Name: "bitween discover"})
	if err != nil {
		return nil, "", err
	}
	defer c.Close()
	for i, queue := range found {
		if slices.Contains(configured, queue.Endpoint) {
			if depth, err := c.Depth(ctx, queue.Endpoint); err == nil {
				found[i].Depth = &depth
			}
		}
	}
	return found, next, nil
}

func (s *Settings) listQueues(ctx context.Context, page int) (found []adapter.Found, next string, err error) {
	response, err := s.askManagement(ctx, url.Values{
		"page": {strconv.Itoa(page)}, "page_size": {strconv.Itoa(adapter.DiscoverPage)}, "sort": {"name"},
		"disable_stats": {"true"}, "enable_queue_totals": {"true"},
	})
	if err != nil {
		return nil, "", fmt.Errorf("managementUrl: %w", adapter.WithoutURL(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, "", errors.New("managementUrl: the login was refused; the user needs the management tag")
	}
	var listing struct {
		PageCount int `json:"page_count"`
		Items     []struct {
			Name  string `json:"name"`
			Ready *int64 `json:"messages_ready"`
		} `json:"items"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&listing) != nil || response.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("managementUrl: it answered %s and no list of queues; check the address and the virtual host", response.Status)
	}
	for _, queue := range listing.Items {
		found = append(found, adapter.Found{Endpoint: queue.Name, Depth: queue.Ready})
	}
	if page < listing.PageCount {
		next = strconv.Itoa(page + 1)
	}
	return found, next, nil
}

func (s *Settings) askManagement(ctx context.Context, query url.Values) (*http.Response, error) {
	uri, _ := amqp.ParseURI(s.URL[0]) // Check has accepted it
	base := strings.TrimSuffix(strings.TrimRight(s.ManagementURL, "/#"), "/api")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/api/queues/"+url.PathEscape(cmp.Or(s.Vhost, uri.Vhost))+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if request.URL.User == nil {
		request.SetBasicAuth(cmp.Or(s.Username, uri.Username), cmp.Or(s.Password, uri.Password))
	}
	request.Close = true
	return s.tlsFor(uri).HTTPClient(connectTimeout).Do(request)
}
