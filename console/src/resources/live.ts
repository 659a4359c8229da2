import type { KindPath } from "../api/resources";
import type { Overview } from "../api/types";

export interface Live {
  name: string;
  state: string;
  error?: string;
  rate?: number;
  pending?: number;
  destination?: string;
}

export function liveByName(overview: Overview | undefined, kind: KindPath): Map<string, Live> {
  const byKind: Partial<Record<KindPath, Live[]>> = {
    "data-sources": overview?.sources,
    "bus-gateways": overview?.gateways,
    "api-gateways": overview?.gateways,
    subscriptions: overview?.subscriptions,
  };
  return new Map(byKind[kind]?.map((live) => [live.name, live]));
}
