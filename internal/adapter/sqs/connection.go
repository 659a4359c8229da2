package sqs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// callTimeout covers one call with the SDK's own retries. A long poll gets its wait on top.
const callTimeout = 20 * time.Second

// connection is a client. SQS has no session, so it is alive until a call cannot reach SQS.
type connection struct {
	client *awssqs.Client
	// address is the custom endpoint, if any.
	address   string
	transport *http.Transport
	budget    *adapter.Budget
	alive     context.Context
	lose      context.CancelCauseFunc
}

// Connect implements adapter.Source. It makes one call, so that wrong keys show in the status.
func (s *Settings) Connect(ctx context.Context, options adapter.ConnectOptions) (adapter.Connection, error) {
	c, err := s.newConnection(ctx)
	if err != nil {
		return nil, err
	}
	c.budget = options.Budget
	if _, err := c.listQueues(ctx, 1, ""); err != nil && !isDenied(err) {
		c.Close()
		if exchange.AsFailure(err, exchange.Unreachable).Kind == exchange.Unauthorized {
			return nil, err
		}
		return nil, exchange.Fail(exchange.Unreachable, "%s", err)
	}
	return c, nil
}

func (s *Settings) newConnection(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := []func(*config.LoadOptions) error{config.WithRegion(s.Region), config.WithLogger(logging.Nop{})}
	if s.AccessKeyID != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)))
	}
	awsConfig, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, err
	}
	if awsConfig.Region == "" {
		return nil, errors.New("no region is known; set region")
	}

	// The SDK's own transport has any AWS_CA_BUNDLE, but cannot be closed, and keeps too few connections.
	builder, ok := awsConfig.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		builder = awshttp.NewBuildableClient()
	}
	c := &connection{address: s.EndpointURL, transport: builder.GetTransport()}
	// The default chain keeps a client of its own, for the metadata service.
	c.transport.DialContext = (&net.Dialer{Control: adapter.GuardDial, Timeout: 5 * time.Second}).DialContext
	c.transport.MaxIdleConns, c.transport.MaxIdleConnsPerHost = 0, 256
	c.alive, c.lose = context.WithCancelCause(context.Background())
	awsConfig.HTTPClient = &http.Client{Transport: c.transport, CheckRedirect: adapter.NoRedirects}
	if s.RoleARN != "" {
		awsConfig.Credentials = s.assumeRole(awsConfig)
	}
	if _, err := awsConfig.Credentials.Retrieve(ctx); err != nil {
		c.Close()
		return nil, exchange.Fail(exchange.Unauthorized, "no credentials: %s; give accessKeyId and secretAccessKey, or check the server's role and roleArn", brief(err))
	}
	c.client = awssqs.NewFromConfig(awsConfig, func(o *awssqs.Options) {
		if s.EndpointURL != "" {
			o.BaseEndpoint = &s.EndpointURL
		}
	})
	return c, nil
}

func (s *Settings) assumeRole(base aws.Config) aws.CredentialsProvider {
	client := sts.NewFromConfig(base, func(o *sts.Options) {
		// An emulator serves STS too; a VPC endpoint for SQS does not.
		if s.EndpointURL != "" && !strings.Contains(spec.HostOf(s.EndpointURL), ".amazonaws.com") {
			o.BaseEndpoint = &s.EndpointURL
		}
	})
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, s.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		if o.RoleSessionName = "bitween"; s.ExternalID != "" {
			o.ExternalID = &s.ExternalID
		}
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
}

func (c *connection) checkRegion(queueURL string) error {
	if c.address != "" {
		return nil
	}
	return checkRegion(queueURL, c.client.Options().Region)
}

func (c *connection) Alive() context.Context { return c.alive }

func (c *connection) Blocked() (string, time.Time) { return "", time.Time{} }

func (c *connection) Close() {
	c.lose(errors.New("closed"))
	c.transport.CloseIdleConnections()
}

// call makes one call within callTimeout plus wait, and explains its failure. The action is IAM's name for it.
func call[In, Out any](ctx context.Context, c *connection, action string, wait time.Duration, method func(context.Context, In, ...func(*awssqs.Options)) (Out, error), input In) (Out, error) {
	limited, cancel := context.WithTimeout(ctx, callTimeout+wait)
	defer cancel()
	output, err := method(limited, input)
	if err == nil {
		return output, nil
	}
	failure := explain(action, err)
	if ctx.Err() == nil && failure.Kind == exchange.Unreachable {
		c.lose(failure)
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(answer.ErrorCode(), "AccessDenied") {
		return output, deniedError{failure}
	}
	return output, failure
}

// deniedError is a call that AWS understood, from someone it knows, and did not allow.
type deniedError struct{ *exchange.Failure }

func (d deniedError) Unwrap() error { return d.Failure }

func isDenied(err error) bool { return errors.As(err, new(deniedError)) }

func (c *connection) listQueues(ctx context.Context, count int32, token string) (*awssqs.ListQueuesOutput, error) {
	input := &awssqs.ListQueuesInput{MaxResults: &count} // without it SQS gives no next token
	if token != "" {
		input.NextToken = &token
	}
	return call(ctx, c, "sqs:ListQueues", 0, c.client.ListQueues, input)
}

// attributes reads numeric attributes of a queue, in the order asked for.
func (c *connection) attributes(ctx context.Context, queueURL string, names ...types.QueueAttributeName) ([]int64, error) {
	output, err := call(ctx, c, "sqs:GetQueueAttributes", 0, c.client.GetQueueAttributes, &awssqs.GetQueueAttributesInput{QueueUrl: &queueURL, AttributeNames: names})
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(names))
	for i, name := range names {
		if values[i], err = strconv.ParseInt(output.Attributes[string(name)], 10, 64); err != nil {
			return nil, fmt.Errorf("SQS did not give the queue's %s", name)
		}
	}
	return values, nil
}

// Depth implements adapter.Connection. SQS's count is approximate.
func (c *connection) Depth(ctx context.Context, queueURL string) (int64, error) {
	values, err := c.attributes(ctx, queueURL, types.QueueAttributeNameApproximateNumberOfMessages)
	if err != nil {
		return 0, err
	}
	return values[0], nil
}
