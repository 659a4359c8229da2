import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useQuery } from "../state/query";
import { ActionButton, ConfirmButton, ShownOnce } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { Card, Empty } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { Time } from "../ui/Time";

export function PartnerKeys({ name }: { name: string }) {
  const query = useQuery(name, (signal) => api.get("/partners/{name}/keys", { path: { name }, signal }));
  const [made, setMade] = useState<string>();
  const add = async () => setMade((await api.post("/partners/{name}/keys", { path: { name } })).key);
  const columns: Column<Schemas["PartnerKey"]>[] = [
    { title: "Key", cell: (key) => <code>…{key.hint}</code> },
    { title: "Made", cell: (key) => <Time at={key.createdAt} /> },
    {
      title: "Actions",
      look: "actions",
      cell: ({ id, hint }) => (
        <ConfirmButton
          label="Revoke"
          needs="administrator"
          look="destructive"
          question={`Revoke the key that ends in ${hint}?`}
          done="Revoked."
          run={() => api.delete("/partners/{name}/keys/{id}", { path: { name, id } })}
        >
          Posts with it are refused at once.
        </ConfirmButton>
      ),
    },
  ];
  return (
    <Card title="API keys" actions={<ActionButton label="New key" needs="administrator" run={add} />}>
      <Loaded query={query}>
        {({ items }) =>
          items.length ? (
            <Table rows={items} columns={columns} keyOf={(key) => key.id} />
          ) : (
            <Empty title="No key yet">A partner needs one to post to an API gateway.</Empty>
          )
        }
      </Loaded>
      {made && (
        <Dialog title={`A key for ${name}`} onClose={() => setMade(undefined)}>
          <ShownOnce secret={made} />
        </Dialog>
      )}
    </Card>
  );
}
