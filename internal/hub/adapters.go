package hub

import (
	"bitween/internal/adapter"
	"bitween/internal/adapter/amqp10"
	"bitween/internal/adapter/database"
	"bitween/internal/adapter/http"
	"bitween/internal/adapter/kafka"
	"bitween/internal/adapter/mqtt"
	"bitween/internal/adapter/rabbitmq"
	"bitween/internal/adapter/sqs"
)

// Adapters is every outside system that Bitween speaks to.
var Adapters = adapter.Registry{
	Providers: map[string]adapter.Provider{
		"kafka":    kafka.Provider,
		"mqtt":     mqtt.Provider,
		"amqp10":   amqp10.Provider,
		"rabbitmq": rabbitmq.Provider,
		"sqs":      sqs.Provider,
		"postgres": database.Postgres,
		"mysql":    database.MySQL,
	},
	Deliveries: map[string]adapter.Delivery{
		"bitween.bus.kafka":    kafka.Delivery,
		"bitween.bus.mqtt":     mqtt.Delivery,
		"bitween.bus.amqp10":   amqp10.Delivery,
		"bitween.bus.rabbitmq": rabbitmq.Delivery,
		"bitween.bus.sqs":      sqs.Delivery,
		"bitween.http":         http.Delivery,
		"bitween.sql":          database.Delivery,
	},
}
