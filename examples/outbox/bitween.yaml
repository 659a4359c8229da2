# Publishes each row of a PostgreSQL outbox table (outbox.sql) to RabbitMQ, and deletes it once it is stored here.
informationTypes:
  - name: event
    promoted: {aggregate: .aggregate}

dataSources:
  - name: shop-db
    provider: postgres
    settings:
      url: ${SHOP_DB_URL}
  - name: shop
    provider: rabbitmq
    settings:
      url: ${SHOP_AMQP_URL}

subscriptions:
  - name: outbox
    informationType: event
    receive:
      dataSource: shop-db
      query: SELECT id, queue, aggregate, payload FROM outbox
      markDone: DELETE FROM outbox WHERE id IN (:id)
      every: 200ms
    orderBy: .aggregate
    map: .payload
    delivery:
      adapter: bitween.bus.rabbitmq
      dataSource: shop
      settings: {routingKey: '\(.queue)'}

tests:
  - name: only the payload is published, with every digit
    gateway: receive:outbox
    input: '{"id": 1, "queue": "orders", "aggregate": "SO-1001", "payload": {"total": 19.90}}'
    expect:
      properties: {aggregate: SO-1001}
      outputs:
        outbox: {total: 19.90}
