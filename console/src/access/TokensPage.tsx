import { useState } from "preact/hooks";
import { api, type Reply } from "../api/client";
import type { Role } from "../api/types";
import { useQuery } from "../state/query";
import { ConfirmButton, DialogButton, ShownOnce } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { capital } from "../ui/format";
import { Input, Select } from "../ui/inputs";
import { Card, Empty, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { Ago } from "../ui/Time";
import { RoleSelect } from "./RoleSelect";

const columns: Column<Reply<"get", "/tokens">["items"][number]>[] = [
  { title: "Name", cell: (token) => <strong>{token.name}</strong> },
  { title: "Role", cell: (token) => capital(token.role) },
  {
    title: "Made",
    cell: (token) => (
      <>
        <Ago at={token.createdAt} /> by {token.createdBy}
      </>
    ),
  },
  { title: "Expires", cell: (token) => <Ago at={token.expiresAt} /> },
  {
    title: "Actions",
    look: "actions",
    cell: ({ id, name }) => (
      <ConfirmButton
        label="Revoke"
        needs="administrator"
        look="destructive"
        question={`Revoke the token ${name}?`}
        run={() => api.delete("/tokens/{id}", { path: { id } })}
      >
        Whatever uses it will be refused.
      </ConfirmButton>
    ),
  },
];

export function TokensPage() {
  const query = useQuery("tokens", (signal) => api.get("/tokens", { signal }));
  const add = (
    <DialogButton label="New token" needs="administrator" look="primary">
      {(close) => <TokenDialog onClose={close} />}
    </DialogButton>
  );
  return (
    <Page title="API tokens" about="For scripts and the command line." actions={add}>
      <Card>
        <Loaded query={query}>
          {({ items }) =>
            items.length ? (
              <Table rows={items} columns={columns} keyOf={({ id }) => id} />
            ) : (
              <Empty title="No token yet">
                Make one for each script, with the least role that it needs, and set it as BITWEEN_TOKEN.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function TokenDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const [expiresIn, setExpiresIn] = useState("90d");
  const [made, setMade] = useState<string>();
  const run = async () => setMade((await api.post("/tokens", { body: { name, role, expiresIn } })).token);
  if (made)
    return (
      <Dialog title={`The token ${name}`} onClose={onClose}>
        <ShownOnce secret={made} />
      </Dialog>
    );
  return (
    <Dialog title="New token" onClose={onClose} submit={{ label: "Create", run, stays: true }}>
      <Input required label="Name" value={name} onChange={setName} />
      <RoleSelect role={role} onChange={setRole} />
      <Select
        label="Expires in"
        value={expiresIn}
        options={[7, 30, 90, 365].map((days) => [`${days}d`, `${days} days`])}
        onChange={setExpiresIn}
      />
    </Dialog>
  );
}
