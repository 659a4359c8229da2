import { asText } from "../api/json";
import type { Exchange, Parked } from "../api/types";
import { GatewayLink, linkTo } from "../resources/links";
import { href } from "../state/url";
import { Card, Facts } from "../ui/layout";

const searchFor = (name: string, value?: string) =>
  value && (
    <a class="mono" href={href("/exchanges", { [name]: value })}>
      {value}
    </a>
  );

export const originFacts = (message: Exchange | Parked) => ({
  Gateway: message.gateway && <GatewayLink name={message.gateway} />,
  "Data source": linkTo("data-sources", message.dataSource),
  Endpoint: message.endpoint,
  "Routing key": message.routingKey,
  Partner: linkTo("partners", message.partner),
  "Message ID": searchFor("messageId", message.messageId),
  "Correlation ID": searchFor("correlationId", message.correlationId),
});

export function Headers({ headers = {} }: { headers?: Record<string, unknown> }) {
  const shown = Object.entries(headers).map(([name, value]): [string, string] => [name, asText(value) || '""']);
  return shown.length ? (
    <Card title="Headers">
      <Facts facts={Object.fromEntries(shown)} />
    </Card>
  ) : null;
}
