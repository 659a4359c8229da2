import type { KindPath } from "../api/resources";

export interface Kind {
  path: KindPath;
  noun: string;
  title: string;
  about: string;
  pauseEffect?: string;
}

const described: Record<KindPath, Omit<Kind, "path">> = {
  "information-types": {
    noun: "information type",
    title: "Information types",
    about: "The kinds of business document, and the properties to find them by.",
  },
  "data-sources": {
    noun: "data source",
    title: "Data sources",
    about: "Connections to your brokers and databases.",
    pauseEffect: "It stops consuming, and messages wait at the source. Deliveries through it go on.",
  },
  "bus-gateways": {
    noun: "bus gateway",
    title: "Bus gateways",
    about: "Each reads a queue or the internal bus, and routes what arrives.",
    pauseEffect: "Messages wait at the broker or, on the internal bus, as pending deliveries.",
  },
  "api-gateways": {
    noun: "API gateway",
    title: "API gateways",
    about: "URLs to which partners post documents.",
    pauseEffect: "Partners' posts are answered with 503 until it is resumed.",
  },
  subscriptions: {
    noun: "subscription",
    title: "Subscriptions",
    about: "Each maps a document, then delivers it.",
    pauseEffect: "Its deliveries stay pending, and its receive does not poll, until it is resumed.",
  },
  "retry-policies": {
    noun: "retry policy",
    title: "Retry policies",
    about: "Whether and when a delivery that failed is tried again.",
  },
  partners: { noun: "partner", title: "Partners", about: "Outside parties, with their API keys and properties." },
};

export const kindAt = (path: KindPath): Kind => ({ path, ...described[path] });

export const kinds = (Object.keys(described) as KindPath[]).map(kindAt);

export const pageOf = (kind: KindPath, name: string) => `/${kind}/${encodeURIComponent(name)}`;

/** A subscription's receive acts as a gateway, and has the subscription as its endpoint. */
export const pageOfGateway = ({ kind, name, endpoint }: { kind: string; name: string; endpoint?: string }) =>
  kind === "receive"
    ? pageOf("subscriptions", endpoint ?? "")
    : pageOf(`${kind === "api" ? "api" : "bus"}-gateways`, name);
