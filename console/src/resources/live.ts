import type { KindPath } from "../api/resources";
import type { Overview } from "../api/types";

export interface Live {
  name: string;
  state: string;
  error?: string;
  rate?: number;
  pending?: number;
  destination?: string;
  dataSource?: string;
}

export const pollOf = (overview: Overview | undefined, subscription: string) =>
  overview?.gateways.find((one) => one.kind === "receive" && one.endpoint === subscription);

/** A subscription whose receive takes nothing is not shown as running, however well it could deliver. */
function withPoll(overview: Overview, live: Live): Live {
  const poll = pollOf(overview, live.name);
  if (!poll || poll.state === "running" || live.state !== "running") return live;
  const source = overview.sources.find(({ name }) => name === poll.dataSource);
  // In any other state, the source's error may be another subscription's.
  const cause = source?.state === "disconnected" ? source.error : poll.error;
  const state = cause ? "failing" : poll.state === "paused" ? "sourcePaused" : poll.state;
  return { ...live, state, error: cause && `It cannot poll ${poll.dataSource}: ${cause}` };
}

export function liveByName(overview: Overview | undefined, kind: KindPath): Map<string, Live> {
  const byKind: Partial<Record<KindPath, Live[]>> = {
    "data-sources": overview?.sources,
    "bus-gateways": overview?.gateways,
    "api-gateways": overview?.gateways,
    subscriptions: overview?.subscriptions.map((live) => withPoll(overview, live)),
  };
  return new Map(byKind[kind]?.map((live) => [live.name, live]));
}
