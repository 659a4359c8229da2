import { text } from "node:stream/consumers";
import { openBroker } from "./broker";
import { eventually, serve, startHub } from "./hub";

export const longNumber = "12345678901234567890123";

export const order = (n: number, country = ["DE", "FR", "NL", "US"][n % 4]) =>
  JSON.stringify({
    orderId: `SO-${n}`,
    country,
    express: n % 3 === 0,
    total: 19.9 + (n % 70),
    lines: [{ sku: "TEA-250", quantity: 1 + (n % 5) }],
  });

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** A hub with something of everything: successes, failures, a scheduled retry, a parked message and a job. */
export async function openShop() {
  const broker = await openBroker("orders", "warehouse", "billing", "returns");
  const carrier = { refuses: ["XX"], received: [] as string[] };
  const web = await serve(async (request, response) => {
    const body = await text(request);
    const { country, reference } = JSON.parse(body);
    response.statusCode = carrier.refuses.includes(country) ? 422 : country === "AQ" ? 500 : 200;
    if (response.statusCode === 200) carrier.received.push(body);
    response.setHeader("Content-Type", "application/json");
    response.end(
      JSON.stringify(
        response.statusCode === 200 ? { label: `LBL-${reference}` } : { error: `cannot ship to ${country}` },
      ),
    );
  });
  const hub = await startHub(`
informationTypes:
  - name: order
    promoted: {orderId: .orderId, country: .country}
    schema: {type: object, required: [orderId], properties: {total: {maximum: ${longNumber}}}}
  - {name: scan, format: binary}
dataSources:
  - {name: shop, provider: rabbitmq, settings: {url: "${broker.url}", managementUrl: "${broker.managementUrl}"}}
partners:
  - {name: acme, properties: {account: ${longNumber}, rate: 0.10, code: "007", terms: {days: [30, 60]}}}
retryPolicies:
  - name: patient
    rules: [{when: .status == 422, attempts: 1}, {attempts: 5, delay: {initial: 10m, factor: 2, max: 2h}}]
busGateways:
  - name: orders-in
    informationType: order
    dataSource: shop
    endpoint: ${broker.queues.orders}
    routes: [{subscription: to-warehouse, when: .country != "US"}]
apiGateways:
  - {name: partner-orders, informationType: order, partners: [acme], routes: [{subscription: to-warehouse}]}
subscriptions:
  - name: to-warehouse
    informationType: order
    map: '{id: .orderId, items: [.lines[] | {sku, qty: .quantity}]}'
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: ${broker.queues.warehouse}}}
  - name: to-billing
    informationType: order
    filter: .total > 0
    delivery: {adapter: bitween.bus.rabbitmq, dataSource: shop, settings: {routingKey: ${broker.queues.billing}}}
  - name: to-carrier
    informationType: order
    filter: .express == true
    map: '{reference: .orderId, country}'
    retryPolicy: patient
    next: record-label
    delivery: {adapter: bitween.http, settings: {url: "${web.url}/labels", bearerToken: carrier-secret, headers: {X-Account: shop}}}
  - {name: record-label, informationType: order}
`);
  const place = (body: string, messageId?: string) => broker.publish(broker.queues.orders, body, messageId);
  const count = async (filters: string): Promise<number> => (await hub.get(`/exchanges/count?${filters}`)).count;
  await hub.addAccount("admin", "administrator");
  for (let n = 1000; n < 1012; n++) await place(order(n), `m-${n}`);
  await place(order(1000, "BE"), "m-1000");
  await place(order(1014, "AQ"));
  await place(order(1017, "XX"));
  await eventually("the failures", async () => (await count("needsAttention=true")) && count("scheduled=true"));
  await hub.call("POST", "/jobs?action=replay&subscription=to-billing");
  await hub.call("POST", "/partners/acme/keys");
  return {
    hub,
    broker,
    carrier,
    place,
    count,
    async stop() {
      await hub.stop();
      await broker.stop();
      web.stop();
    },
  };
}
