import { asList, asText, asTree, writeJson } from "../api/json";
import { listResources, type KindPath, type Resource } from "../api/resources";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { useUrl } from "../state/url";
import { Badge } from "../ui/Badge";
import { count, rate } from "../ui/format";
import { Input } from "../ui/inputs";
import { Card, Empty, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { pageOf, type Kind } from "./kinds";
import { linkTo } from "./links";
import { liveByName, type Live } from "./live";
import { useOrigins } from "./origins";

type Row = Resource & { live?: Live };

const pageSize = 100;

function some(values: unknown[]): string {
  const names = values.map(asText);
  return names.length > 4 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
}

const text = (title: string, field: string): Column<Row> => ({ title, cell: (row) => asText(row[field]) });
const keys = (title: string, field: string): Column<Row> => ({
  title,
  cell: (row) => some(Object.keys(asTree(row[field]))),
});
const state: Column<Row> = { title: "State", cell: ({ live }) => live && <Badge state={live.state} /> };
const perSecond: Column<Row> = { title: "Rate", look: "number", cell: ({ live }) => rate(live?.rate ?? 0) };
const type = text("Type", "informationType");
const routes: Column<Row> = {
  title: "Routes to",
  cell: (row) => some(asList(row.routes).map((route) => asTree(route).subscription)),
};

const columnsOf: Record<KindPath, Column<Row>[]> = {
  "information-types": [
    text("Format", "format"),
    keys("Promoted properties", "promoted"),
    text("Kept for", "retention"),
  ],
  "data-sources": [
    state,
    text("Provider", "provider"),
    text("Dedupe window", "dedupeWindow"),
    { title: "Problem", look: "wide", cell: ({ live }) => live?.error },
  ],
  "bus-gateways": [
    state,
    type,
    {
      title: "Reads",
      cell: (row) =>
        row.dataSource ? (
          <>
            {asText(row.endpoint)} on {linkTo("data-sources", row.dataSource)}
          </>
        ) : (
          "Internal bus"
        ),
    },
    routes,
    perSecond,
  ],
  "api-gateways": [state, type, { title: "Partners", cell: (row) => some(asList(row.partners)) }, routes, perSecond],
  subscriptions: [
    state,
    type,
    { title: "Delivers to", cell: ({ live }) => live?.destination ?? live?.dataSource },
    { title: "Pending", look: "number", cell: ({ live }) => count(live?.pending ?? 0) },
    perSecond,
  ],
  "retry-policies": [
    { title: "Rules", look: "number", cell: (row) => asList(row.rules).length },
    { title: "Attempts", look: "number", cell: (row) => some(asList(row.rules).map((rule) => asTree(rule).attempts)) },
  ],
  partners: [keys("Properties", "properties")],
};

export function ResourceList({ kind }: { kind: Kind }) {
  const url = useUrl();
  const query = useQuery(kind.path, () => listResources(kind.path));
  const live = liveByName(useOverview().data, kind.path);
  const fileOf = useOrigins(kind.path);
  const add = useMay("administrator") && (
    <a class="button primary" href={`/new/${kind.path}`}>
      New {kind.noun}
    </a>
  );
  const name: Column<Row> = {
    title: "Name",
    cell: (row) => (
      <>
        <a class="name" href={pageOf(kind.path, row.name)}>
          {row.name}
        </a>{" "}
        {fileOf(row.name) && (
          <span class="tag" title={fileOf(row.name)}>
            file
          </span>
        )}
      </>
    ),
  };
  const show = (all: Resource[]) => {
    if (!all.length)
      return (
        <Empty title={`No ${kind.noun} yet`} actions={add}>
          {add ? "Add one here, or apply a file with bitween apply." : "An administrator can add one."}
        </Empty>
      );
    const wanted = url.get("filter").toLowerCase();
    const rows = all
      .map((row) => ({ ...row, live: live.get(row.name) }))
      .filter((row) => !wanted || writeJson(Object.values(row)).toLowerCase().includes(wanted));
    const most = Number(url.get("show")) || pageSize;
    return (
      <>
        <div class="filters">
          <Input
            label="Filter"
            placeholder="Name, state or setting"
            value={url.get("filter")}
            onChange={(filter) => url.set({ filter })}
          />
        </div>
        {rows.length ? (
          <Table rows={rows.slice(0, most)} columns={[name, ...columnsOf[kind.path]]} keyOf={(row) => row.name} />
        ) : (
          <Empty title="Nothing matches">Try a shorter filter.</Empty>
        )}
        {rows.length > most && (
          <button class="add" onClick={() => url.set({ show: String(most + pageSize) })}>
            Show more of {count(rows.length)}
          </button>
        )}
      </>
    );
  };
  return (
    <Page title={kind.title} about={kind.about} actions={!!query.data?.length && add}>
      <Card>
        <Loaded query={query}>{show}</Loaded>
      </Card>
    </Page>
  );
}
