import { api, hasStatus } from "../api/client";
import { listResources, putResource } from "../api/resources";
import type { Schemas } from "../api/types";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { href, useUrl } from "../state/url";
import { ActionButton } from "../ui/buttons";
import { count } from "../ui/format";
import { Input, Select } from "../ui/inputs";
import { Card, Empty, Notice } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { pageOf } from "./kinds";
import { linkTo } from "./links";

/** An endpoint may be a URL, whose last part is the queue's name. */
const nameFor = (endpoint: string) =>
  (
    endpoint
      .replace(/^\w+:\/\/.*\//, "")
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[._-]+/, "") || "gateway"
  ).slice(0, 90);

export function Discover({ name }: { name: string }) {
  const url = useUrl();
  const cursor = url.get("cursor");
  const provider = useOverview().data?.sources.find((source) => source.name === name)?.provider ?? "";
  const isPolled = useQuery("settings", (signal) => api.get("/settings", { signal })).data?.providers[provider]?.polled;
  const mayAdd = useMay("administrator");
  const found = useQuery(`${name} ${cursor}`, (signal) =>
    api.get("/data-sources/{name}/discover", { path: { name }, query: { cursor }, signal }),
  );
  const types = useQuery("types", () => listResources("information-types")).data?.map((type) => type.name);
  const informationType = url.get("type") || (types?.length === 1 ? types[0] : "") || "";

  const addGateway = async (endpoint: string) => {
    if (!informationType)
      throw new Error("First choose the information type to read it as. A gateway's type never changes.");
    const gateway = { name: nameFor(endpoint), informationType, dataSource: name, endpoint };
    try {
      await putResource("bus-gateways", { ...gateway, paused: true });
      url.go(pageOf("bus-gateways", gateway.name));
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      url.go(href("/new/bus-gateways", { ...gateway, name: "", paused: "true" }));
    }
  };
  const columns: Column<Schemas["FoundEndpoint"]>[] = [
    { title: "Endpoint", cell: (one) => one.endpoint },
    { title: "Waiting", look: "number", cell: (one) => (one.depth === null ? "unknown" : count(one.depth)) },
    {
      title: "Gateway",
      look: "actions",
      cell: (one) =>
        one.gateway ? (
          <>Read by {linkTo("bus-gateways", one.gateway)}</>
        ) : (
          <ActionButton label="Add gateway" needs="administrator" run={() => addGateway(one.endpoint)} />
        ),
    },
  ];
  const tableColumns: typeof columns = [
    { title: "Table or view", cell: (one) => one.endpoint },
    {
      title: "Subscription",
      look: "actions",
      cell: ({ endpoint: table }) =>
        mayAdd && (
          <a class="button" href={href("/new/subscriptions", { informationType, poll: name, table })}>
            Poll it
          </a>
        ),
    },
  ];
  const byHand = mayAdd && !isPolled && (
    <a class="button" href={href("/new/bus-gateways", { dataSource: name, informationType, paused: "true" })}>
      Name an endpoint
    </a>
  );
  return (
    <Card
      title={isPolled ? "Tables and views" : "Endpoints at the source"}
      about={
        isPolled
          ? "A subscription polls one with a query, and each row becomes a document."
          : "A gateway that you add here is paused, so that it drains nothing before it has a route."
      }
      actions={byHand}
    >
      {mayAdd && types?.length === 0 && (
        <Notice>
          What comes in is read as an information type. <a href="/new/information-types">Add one first</a>.
        </Notice>
      )}
      <div class="filters">
        <Input label="Filter this page" value={url.get("filter")} onChange={(filter) => url.set({ filter, cursor })} />
        {mayAdd && (
          <Select
            label="Read as"
            value={informationType}
            options={[["", "Choose a type…"], ...(types ?? [])]}
            onChange={(type) => url.set({ type, cursor })}
          />
        )}
      </div>
      <Loaded query={found}>
        {({ items, next }) => (
          <>
            {items.length ? (
              <Table
                rows={items.filter((one) => one.endpoint.toLowerCase().includes(url.get("filter").toLowerCase()))}
                columns={isPolled ? tableColumns : columns}
                keyOf={(one) => one.endpoint}
              />
            ) : (
              <Empty title="Nothing was listed">
                {isPolled
                  ? "Check the database in the URL, and what its user may read."
                  : "Some brokers cannot list theirs, and RabbitMQ needs its management URL for it. Name one yourself."}
              </Empty>
            )}
            <div class="row end">
              {cursor && (
                <a class="button" href={url.linkWith({})}>
                  First page
                </a>
              )}
              {next && (
                <a class="button" href={url.linkWith({ cursor: next })}>
                  Next page
                </a>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}
