package sqs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/dustin/go-humanize/english"

	"bitween/internal/adapter"
)

// Test implements adapter.Source. It never receives: a look counts towards a dead-letter queue.
func (s *Settings) Test(ctx context.Context, endpoints []adapter.Endpoint) []adapter.Check {
	c, err := s.newConnection(ctx)
	if err != nil {
		return []adapter.Check{adapter.NewCheck("credentials", adapter.Failed, "%s", err)}
	}
	defer c.Close()
	const listing = "ListQueues"
	_, err = c.listQueues(ctx, 1, "")
	if err != nil && !isDenied(err) {
		return []adapter.Check{adapter.NewCheck(listing, adapter.Failed, "%s", err)}
	}
	checks := []adapter.Check{adapter.NewCheck(listing, adapter.OK, "SQS answers, and accepts the credentials")}
	for _, endpoint := range endpoints {
		checks = append(checks, c.testQueue(ctx, endpoint))
	}
	answered := func(check adapter.Check) bool { return check.Status != adapter.Failed }
	if err != nil && (len(endpoints) == 0 || slices.ContainsFunc(checks[1:], answered)) {
		checks[0] = adapter.NewCheck(listing, adapter.Warning, "sqs:ListQueues is denied; only Discover needs it")
	} else if err != nil {
		checks[0] = adapter.NewCheck(listing, adapter.Failed, "%s", err)
	}
	return checks
}

func (c *connection) testQueue(ctx context.Context, endpoint adapter.Endpoint) adapter.Check {
	name := "queue " + endpoint.Name
	values, err := c.attributes(ctx, endpoint.Name, types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameVisibilityTimeout)
	if err != nil {
		return adapter.NewCheck(name, adapter.Failed, "%s", err)
	}
	visibility := cmp.Or(endpoint.Settings.(*Settings).VisibilityTimeout.Std(), time.Duration(values[1])*time.Second)
	if visibility < standardVisibility {
		return adapter.NewCheck(name, adapter.Warning, "its visibility timeout is %s, so a short delay makes messages come twice; raise it, or set visibilityTimeout, to at least 30s", visibility)
	}
	return adapter.NewCheck(name, adapter.OK, "it holds about %s; the rights to receive and delete cannot be tried without consuming", english.Plural(int(values[0]), "message", ""))
}

// Discover implements adapter.Source.
func (s *Settings) Discover(ctx context.Context, _ []string, cursor string) ([]adapter.Found, string, error) {
	c, err := s.newConnection(ctx)
	if err != nil {
		return nil, "", err
	}
	defer c.Close()
	page, err := c.listQueues(ctx, adapter.DiscoverPage, cursor)
	if err != nil {
		return nil, "", err
	}
	found := make([]adapter.Found, len(page.QueueUrls))
	for i, queueURL := range page.QueueUrls {
		found[i].Endpoint = queueURL
	}
	adapter.Measure(ctx, c, found)
	return found, aws.ToString(page.NextToken), nil
}
