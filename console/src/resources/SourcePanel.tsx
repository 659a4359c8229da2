import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { Badge } from "../ui/Badge";
import { count, rate } from "../ui/format";
import { Card, Empty, Facts, Notice } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { Ago } from "../ui/Time";
import { GatewayLink } from "./links";
import { SourceTest } from "./SourceTest";

type Endpoint = Schemas["EndpointStatus"];

const counted = (title: string, of: (endpoint: Endpoint) => number | null): Column<Endpoint> => ({
  title,
  look: "number",
  cell: (endpoint) => (of(endpoint) === null ? "unknown" : count(of(endpoint) ?? 0)),
});

const columns: Column<Endpoint>[] = [
  {
    title: "Endpoint",
    cell: (one) => (
      <>
        {one.endpoint}
        <p class="hint">
          <GatewayLink name={one.gateway} />
        </p>
      </>
    ),
  },
  {
    title: "State",
    cell: (one) => (
      <>
        <Badge state={one.state} />
        {one.lastError && (
          <p class="hint">
            Last error, <Ago at={one.lastError.at} />: {one.lastError.message}
          </p>
        )}
        {one.advice && <p class="hint">{one.advice}</p>}
      </>
    ),
  },
  { title: "Rate", look: "number", cell: (one) => rate(one.rate) },
  counted("Waiting", (one) => one.depth),
  counted("In flight", (one) => one.inFlight),
  counted("Received", (one) => one.received),
  counted("Duplicates", (one) => one.duplicates),
  counted("No key", (one) => one.withoutKey),
  counted("Parked", (one) => one.parked),
  { title: "Last message", cell: (one) => <Ago at={one.lastMessageAt} /> },
];

export function SourcePanel({ name }: { name: string }) {
  const query = useQuery(name, (signal) => api.get("/data-sources/{name}/status", { path: { name }, signal }), 2000);
  const mayTest = useMay("operator");
  return (
    <>
      <Loaded query={query}>
        {({ state, since, node, reconnects, lastError, endpoints }) => (
          <>
            <Card title="Connection">
              <Facts
                facts={{
                  State: <Badge state={state} />,
                  Since: since && <Ago at={since} />,
                  "Consumed on": node,
                  Reconnects: reconnects,
                }}
              />
              {lastError && (
                <Notice tone={state === "connected" ? "info" : "warn"}>
                  Last error, <Ago at={lastError.at} />: {lastError.message}
                </Notice>
              )}
            </Card>
            <Card title="Endpoints" about="Counted since the node started.">
              {endpoints?.length ? (
                <Table rows={endpoints} columns={columns} keyOf={(one) => one.endpoint} />
              ) : (
                <Empty title="Nothing is read yet">
                  A bus gateway reads a broker's endpoint, and a subscription's receive a database. Discover lists what
                  there is to read.
                </Empty>
              )}
            </Card>
          </>
        )}
      </Loaded>
      {mayTest && <SourceTest name={name} />}
    </>
  );
}
