# A supplier's price list arrives as one CSV message. Each row becomes a message
# of its own for the shop; a row that an earlier list had is not sent again.
informationTypes:
  - name: price
    format: csv
    csv: {columns: [sku, currency, net, validFrom]}
    promoted: {sku: .sku}
    schema:
      properties:
        net: {type: number, exclusiveMinimum: 0}
        currency: {enum: [EUR, GBP]}

dataSources:
  - name: shop
    provider: rabbitmq
    settings:
      url: ${SHOP_AMQP_URL}

busGateways:
  - name: price-lists
    informationType: price
    dataSource: shop
    endpoint: price-lists
    split: rows
    dedupeKey: '[.sku, .currency, .validFrom]'
    routes: [{subscription: to-shop}]

subscriptions:
  - name: to-shop
    informationType: price
    orderBy: .sku
    map: |
      {
        sku,
        gross: (.net * {EUR: 1.19, GBP: 1.20}[.currency] | round(2)),
        from: (.validFrom | parsedate("%d.%m.%Y"; "Europe/Berlin"))
      }
    delivery:
      adapter: bitween.bus.rabbitmq
      dataSource: shop
      settings: {exchange: prices, routingKey: 'price.\(.currency)'}

tests:
  - name: each row is a message, and an article number keeps its zeros
    gateway: price-lists
    inputFile: samples/prices.csv
    expect: &two-prices
      parts:
        - properties: {sku: "00712"}
          settings: {to-shop: {routingKey: price.EUR}}
          outputs: {to-shop: {sku: "00712", gross: 23.68, from: "2027-01-31T23:00:00Z"}}
        - settings: {to-shop: {routingKey: price.GBP}}
          outputs: {to-shop: {sku: "00950", gross: 5.40, from: "2027-06-30T22:00:00Z"}}

  - name: the same list as a spreadsheet saves it
    gateway: price-lists
    inputFile: samples/prices-from-a-spreadsheet.csv
    expect: *two-prices

  - name: one bad row holds back the whole list
    gateway: price-lists
    input: |
      sku,currency,net,validFrom
      00712,EUR,19.90,01.02.2027
      00950,EUR,on request,01.02.2027
    expect: {error: "part 2: it breaks its schema: .net"}
