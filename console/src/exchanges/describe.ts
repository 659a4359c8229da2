import { asList, asText } from "../api/json";
import type { Exchange, Parked } from "../api/types";

export const propertiesOf = (exchange: Exchange): [name: string, value: string][] =>
  Object.entries(exchange.properties ?? {}).flatMap(([name, values]) =>
    asList(values).map((value): [string, string] => [name, asText(value)]),
  );

/** What a person would call it: its order number, if a promoted property looks like one. */
export function labelOf(exchange: Exchange): string {
  const properties = propertiesOf(exchange);
  const identifying =
    properties.find(([name]) => name.toLowerCase().startsWith(exchange.informationType.toLowerCase())) ??
    properties.find(([name]) => /(id|number|no|ref|reference)$/i.test(name));
  return (identifying ?? properties[0])?.[1].slice(0, 60) || exchange.id;
}

export const entryOf = (message: Exchange | Parked) => message.gateway ?? message.endpoint ?? "the internal bus";
