# Orders arrive on a RabbitMQ queue. Those that ship from our warehouse go to
# its queue as picking lists; express orders also go to a carrier's HTTP API;
# and every order that costs something goes to billing.
informationTypes:
  - name: order
    format: json
    schema: order.schema.json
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

  - name: to-billing
    informationType: order
    filter: .total > 0
    map: |
      {
        order: .orderId,
        net: .total,
        vat: (if .country == "US" then 0 else .total * 0.19 end | round(2)),
        day: (.placedAt | formatdate("%Y-%m-%d"; "Europe/Berlin"))
      }
    delivery:
      adapter: bitween.bus.rabbitmq
      dataSource: shop
      settings: {routingKey: billing}

tests:
  - name: an express order goes everywhere
    gateway: orders-in
    inputFile: samples/SO-1002.json
    expect:
      properties: {orderId: SO-1002, country: FR}
      subscriptions: [to-warehouse, to-carrier, to-billing]
      outputs:
        to-warehouse: {id: SO-1002, items: [{sku: POT-1L, qty: 1}, {sku: CUP-20, qty: 6}]}
        to-carrier: {reference: SO-1002, country: FR}

  - name: an order placed just before midnight UTC is billed on the next day in Berlin
    gateway: orders-in
    inputFile: samples/SO-1001.json
    expect:
      outputs:
        to-billing: {order: SO-1001, net: 59.70, vat: 11.34, day: "2027-01-02"}

  - name: an order for the US is only billed
    gateway: orders-in
    inputFile: samples/SO-1003.json
    expect: {subscriptions: [to-billing]}

  - name: an order without lines is refused
    gateway: orders-in
    input: {orderId: SO-1004, country: DE, total: 5, placedAt: "2027-01-02T09:00:00Z", lines: []}
    expect: {error: .lines}
