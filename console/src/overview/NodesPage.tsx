import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useQuery } from "../state/query";
import { Badge } from "../ui/Badge";
import { ActionButton, ConfirmButton } from "../ui/buttons";
import { Card, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { Ago } from "../ui/Time";

const columns: Column<Schemas["Node"]>[] = [
  { title: "Name", cell: (node) => <strong>{node.name}</strong> },
  {
    title: "State",
    cell: (node) => (
      <>
        <Badge state={node.state} /> {!node.enabled && <Badge state="disabled" />}
      </>
    ),
  },
  { title: "Started", cell: (node) => <Ago at={node.startedAt} /> },
  { title: "Consumes", cell: (node) => node.dataSources.join(", ") },
  {
    title: "Actions",
    look: "actions",
    cell: ({ name, enabled }) =>
      enabled ? (
        <ConfirmButton
          label="Disable"
          needs="operator"
          look="destructive"
          question={`Disable ${name}?`}
          run={() => api.post("/nodes/{name}/disable", { path: { name } })}
        >
          It hands its work to the other nodes and serves only the API. If no other node is enabled, nothing is consumed
          or delivered.
        </ConfirmButton>
      ) : (
        <ActionButton
          label="Enable"
          needs="operator"
          run={() => api.post("/nodes/{name}/enable", { path: { name } })}
        />
      ),
  },
];

export function NodesPage() {
  const query = useQuery("nodes", (signal) => api.get("/nodes", { signal }), 2000);
  return (
    <Page title="Nodes" about="The processes that share this store. With PostgreSQL there can be several.">
      <Card>
        <Loaded query={query}>
          {({ items }) => <Table rows={items} columns={columns} keyOf={(node) => `${node.name} ${node.startedAt}`} />}
        </Loaded>
      </Card>
    </Page>
  );
}
