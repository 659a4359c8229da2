# Orders arrive on a RabbitMQ queue. Those that ship from our warehouse go to
# its queue as picking lists; express orders also go to a carrier's HTTP API.
informationTypes:
  - name: order
    format: json
    promoted: {orderId: .orderId, country: .country}

dataSources:
  - name: shop
    provider: rabbitmq
    settings:
      url: ${SHOP_AMQP_URL}

busGateways:
  - name: orders-in
    informationType: order
    dataSource: shop
    endpoint: orders
    routes:
      - subscription: to-warehouse
        when: .country != "US"

subscriptions:
  - name: to-warehouse
    informationType: order
    map: '{id: .orderId, items: [.lines[] | {sku, qty: .quantity}]}'
    delivery:
      adapter: bitween.bus.rabbitmq
      dataSource: shop
      settings: {routingKey: warehouse}

  - name: to-carrier
    informationType: order
    filter: .express == true
    map: '{reference: .orderId, country}'
    delivery:
      adapter: bitween.http
      settings:
        url: ${CARRIER_URL}/labels
