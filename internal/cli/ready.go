package cli

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// readyCommand is a health check for an image that has no shell and no curl.
type readyCommand struct {
	URL string `default:"http://127.0.0.1:8080" help:"The hub's address."`
}

func (c *readyCommand) Run(t *terminal) error {
	request, err := http.NewRequestWithContext(t.ctx, http.MethodGet, strings.TrimRight(c.URL, "/")+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 4 * time.Second}).Do(request)
	if err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("not ready: /readyz answered %s", response.Status)
	}
	fmt.Fprintln(t.out, "Ready.")
	return nil
}
