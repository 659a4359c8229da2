package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// readyCommand is a health check for an image that has no shell and no curl.
type readyCommand struct{ address }

func (c *readyCommand) Run(t *terminal) error {
	ctx, cancel := context.WithTimeout(t.ctx, 4*time.Second)
	defer cancel()
	response, err := c.send(ctx, get("/readyz"))
	if err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body) // without it, the status is the cause
		if cause := refusal(response, body); cause.Error() != response.Status {
			return fmt.Errorf("not ready: /readyz answered %s: %w", response.Status, cause)
		}
		return fmt.Errorf("not ready: /readyz answered %s", response.Status)
	}
	fmt.Fprintln(t.out, "Ready.")
	return nil
}
