import type { Overview } from "../api/types";
import { pageOf, pageOfGateway } from "../resources/kinds";
import { href } from "../state/url";
import { toneOf, type Tone } from "../ui/Badge";
import { short } from "../ui/format";

export const columnTitles = ["Sources", "Gateways", "Subscriptions", "Destinations"];

export interface MapNode {
  id: string;
  column: number;
  name: string;
  detail: string;
  tone: Tone;
  rate: number;
  href: string;
  error?: string;
}

export interface Graph {
  nodes: MapNode[];
  edges: [from: MapNode, to: MapNode][];
}

const severity: Record<Tone, number> = { bad: 2, warn: 1, good: 0, info: 0, idle: 0 };

export const isTroubled = (node: MapNode) => severity[node.tone] > 0;

export function graphOf({ sources, gateways, subscriptions }: Overview): Graph {
  const nodes = new Map<string, MapNode>();
  const links: [string, string][] = [];
  /** Several may share a source or a destination, whose rate is their sum. */
  const add = (node: MapNode) => {
    const known = nodes.get(node.id);
    nodes.set(
      node.id,
      known
        ? {
            ...known,
            rate: known.rate + node.rate,
            tone: severity[node.tone] > severity[known.tone] ? node.tone : known.tone,
          }
        : node,
    );
  };
  for (const { name, provider, state, error } of sources) {
    add({
      id: `source ${name}`,
      column: 0,
      name,
      detail: state === "connected" ? provider : state,
      tone: toneOf(state),
      rate: 0,
      href: pageOf("data-sources", name),
      error,
    });
  }
  for (const gateway of gateways) {
    const { name, state, rate, error, dataSource } = gateway;
    const id = `gateway ${name}`;
    const builtIn =
      gateway.kind === "api"
        ? { name: "Partners", detail: "over HTTP", href: "/partners" }
        : { name: "Internal bus", detail: "built in", href: "/information-types" };
    const source = dataSource ? `source ${dataSource}` : builtIn.name;
    add({ ...builtIn, id: source, column: 0, tone: "good", rate });
    add({
      id,
      column: 1,
      name,
      detail: state === "running" ? gateway.informationType : state,
      tone: toneOf(state),
      rate,
      href: pageOfGateway(gateway),
      error,
    });
    links.push(
      [source, id],
      ...gateway.subscriptions.map((target): [string, string] => [id, `subscription ${target}`]),
    );
  }
  for (const one of subscriptions) {
    const { name, state, rate, error } = one;
    const id = `subscription ${name}`;
    const isFailing = state === "running" && one.failureRate > 0;
    const detail = [
      isFailing ? "some fail" : state !== "running" && state,
      one.pending && `${short(one.pending)} pending`,
    ]
      .filter(Boolean)
      .join(", ");
    add({
      id,
      column: 2,
      name,
      detail: detail || one.informationType,
      tone: isFailing ? "warn" : toneOf(state),
      rate,
      href: pageOf("subscriptions", name),
      error,
    });
    const leadTo = (label: string, via: string, page: string, tone: Tone) => {
      add({ id: `to ${via} ${label}`, column: 3, name: label, detail: via, tone, rate, href: page });
      links.push([id, `to ${via} ${label}`]);
    };
    if (one.adapter) {
      const page = one.dataSource
        ? pageOf("data-sources", one.dataSource)
        : href("/subscriptions", { filter: one.destination });
      leadTo(
        one.destination ?? one.dataSource ?? one.adapter,
        (one.destination && one.dataSource) ?? one.adapter.replace("bitween.", ""),
        page,
        state === "held" ? "bad" : "good",
      );
    }
    if (one.publishAs) leadTo(one.publishAs, "internal bus", pageOf("information-types", one.publishAs), "good");
    if (one.next) links.push([id, `subscription ${one.next}`]);
  }
  const edges = links
    .map((ends) => ends.map((id) => nodes.get(id)))
    .filter((ends): ends is [MapNode, MapNode] => ends.every(Boolean));
  return { nodes: [...nodes.values()], edges };
}

/** The given nodes with all that is upstream and downstream of them. */
export function flowsThrough({ edges }: Graph, start: MapNode[]): Set<MapNode> {
  const follow = (from: 0 | 1, to: 0 | 1) => {
    const reached = new Set(start);
    for (let before = -1; before < reached.size;) {
      before = reached.size;
      for (const edge of edges) if (reached.has(edge[from])) reached.add(edge[to]);
    }
    return [...reached];
  };
  return new Set([...follow(0, 1), ...follow(1, 0)]);
}

/** Keeps the most troubled, then the busiest, of each column, and puts each near what feeds it. */
export function arrange({ edges }: Graph, candidates: MapNode[], mostRows: number): MapNode[][] {
  const rowOf = new Map<MapNode, number>();
  return columnTitles.map((_, column) => {
    const feeders = new Map<MapNode, number[]>();
    for (const [from, to] of edges) {
      const row = rowOf.get(from);
      if (row !== undefined) feeders.set(to, [...(feeders.get(to) ?? []), row]);
    }
    const pull = (node: MapNode) =>
      feeders.get(node)?.reduce((sum, row, _, all) => sum + row / all.length, 0) ?? mostRows;
    // By order of magnitude, so that nodes do not swap with every reading.
    const busyness = (node: MapNode) => Math.ceil(Math.log10(node.rate + 1));
    const kept = candidates
      .filter((node) => node.column === column)
      .sort((a, b) => severity[b.tone] - severity[a.tone] || busyness(b) - busyness(a) || pull(a) - pull(b))
      .slice(0, mostRows)
      .sort((a, b) => pull(a) - pull(b) || a.name.localeCompare(b.name));
    kept.forEach((node, row) => rowOf.set(node, row));
    return kept;
  });
}
