import { useState } from "preact/hooks";
import { api, type Reply } from "../api/client";
import { useQuery } from "../state/query";
import { ConfirmButton, DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { capital } from "../ui/format";
import { Input } from "../ui/inputs";
import { Card, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Table, type Column } from "../ui/Table";
import { Ago } from "../ui/Time";
import { RoleSelect } from "./RoleSelect";

type Account = Reply<"get", "/accounts">["items"][number];

const columns: Column<Account>[] = [
  { title: "Name", cell: (account) => <strong>{account.name}</strong> },
  { title: "Role", cell: (account) => capital(account.role) },
  { title: "Logs in with", cell: (account) => (account.oidc ? "Single sign-on" : "Password") },
  { title: "Last login", cell: (account) => (account.lastLoginAt ? <Ago at={account.lastLoginAt} /> : "Never") },
  {
    title: "Actions",
    look: "actions",
    cell: (account) => (
      <>
        <DialogButton label="Edit" needs="administrator">
          {(close) => <AccountDialog account={account} onClose={close} />}
        </DialogButton>
        <ConfirmButton
          label="Delete"
          needs="administrator"
          look="destructive"
          question={`Delete the account ${account.name}?`}
          run={() => api.delete("/accounts/{name}", { path: { name: account.name } })}
        >
          Its logins end. What it did stays in the audit trail.
        </ConfirmButton>
      </>
    ),
  },
];

export function AccountsPage() {
  const query = useQuery("accounts", (signal) => api.get("/accounts", { signal }));
  const add = (
    <DialogButton label="New account" needs="administrator" look="primary">
      {(close) => <AccountDialog taken={query.data?.items} onClose={close} />}
    </DialogButton>
  );
  return (
    <Page title="Accounts" about="Who can log in, and what they may do." actions={add}>
      <Card>
        <Loaded query={query}>
          {({ items }) => <Table rows={items} columns={columns} keyOf={({ name }) => name} />}
        </Loaded>
      </Card>
    </Page>
  );
}

function AccountDialog({ account, taken, onClose }: { account?: Account; taken?: Account[]; onClose: () => void }) {
  const [name, setName] = useState(account?.name ?? "");
  const [role, setRole] = useState(account?.role ?? "viewer");
  const [password, setPassword] = useState("");
  const run = async () => {
    if (taken?.some((other) => other.name.toLowerCase() === name.trim().toLowerCase()))
      throw new Error("That name is taken.");
    await api.put("/accounts/{name}", { path: { name: name.trim() }, body: { role, password: password || undefined } });
  };
  return (
    <Dialog title={account ? `Edit ${name}` : "New account"} onClose={onClose} submit={{ label: "Save", run }}>
      {!account && <Input required label="Name" autocomplete="off" value={name} onChange={setName} />}
      <RoleSelect role={role} onChange={setRole} />
      {!account?.oidc && (
        <Input
          required={!account}
          label="Password"
          type="password"
          autocomplete="new-password"
          hint={account && "Leave it empty to keep the present one."}
          value={password}
          onChange={setPassword}
        />
      )}
    </Dialog>
  );
}
