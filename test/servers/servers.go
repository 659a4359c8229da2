// Package servers starts throwaway real servers for the demo, tests and benchmarks.
//
// A server listens on loopback only and writes only to a temporary directory.
// Both the server and the directory go when it is stopped, or when the process that started it dies.
package servers

import (
	"context"
	"os"
)

// AMQPURLVariable is the environment variable that names a broker to use instead of starting one.
const AMQPURLVariable = "BITWEEN_TEST_AMQP_URL"

// AMQPURL returns the broker named in the environment, or else starts a plain RabbitMQ.
// The broker may be shared, so callers should give their queues unique names.
func AMQPURL(ctx context.Context) (url string, stop func(), err error) {
	if url := os.Getenv(AMQPURLVariable); url != "" {
		return url, func() {}, nil
	}
	broker, err := StartRabbitMQ(ctx, RabbitMQOptions{})
	if err != nil {
		return "", nil, err
	}
	return broker.URL, broker.Stop, nil
}
