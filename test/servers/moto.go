package servers

import (
	"context"
	"fmt"
	"os"
	"strconv"
)

// SQSURLVariable is the environment variable that names a moto server to use instead of starting one.
const SQSURLVariable = "BITWEEN_TEST_SQS_URL"

// SQSURL returns the address of moto, which stands in for Amazon SQS: that cannot be run locally.
func SQSURL(ctx context.Context) (url string, stop func(), err error) {
	if url := os.Getenv(SQSURLVariable); url != "" {
		return url, func() {}, nil
	}
	s, err := newSingle(ctx, "moto")
	if err != nil {
		return "", nil, err
	}
	if err := s.run(ctx, "moto_server", "-H", "127.0.0.1", "-p", strconv.Itoa(s.port)); err != nil {
		s.Stop()
		return "", nil, fmt.Errorf("start moto: %w", err)
	}
	return "http://" + loopback(s.port), s.Stop, nil
}
