import { diffLines } from "diff";
import { api, type Reply } from "../api/client";
import { indentJson } from "../payload/decode";
import { DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { Card, Empty, Page } from "../ui/layout";
import { Paged, Table, type Column } from "../ui/Table";
import { Time } from "../ui/Time";

type Entry = Reply<"get", "/audit">["items"][number];

function Change({ entry: { before = "", after = "" } }: { entry: Entry }) {
  const parts = diffLines(indentJson(before), indentJson(after), { ignoreNewlineAtEof: true });
  return (
    <pre class="code" tabIndex={0} role="group" aria-label="Before and after">
      {parts.map(({ added, removed, value }) => {
        const marked = value.trimEnd().replace(/^/gm, added ? "+ " : removed ? "- " : "  ");
        return added ? <ins>{marked}</ins> : removed ? <del>{marked}</del> : <div>{marked}</div>;
      })}
    </pre>
  );
}

const columns: Column<Entry>[] = [
  { title: "Time", cell: (entry) => <Time at={entry.at} /> },
  { title: "Who", cell: (entry) => entry.actor },
  { title: "Action", cell: (entry) => entry.action },
  { title: "Target", look: "wide", cell: (entry) => entry.target },
  {
    title: "Change",
    look: "actions",
    cell: (entry) =>
      (entry.before ?? entry.after) && (
        <DialogButton label="Show change" needs="viewer">
          {(close) => (
            <Dialog wide title={`${entry.action} ${entry.target}`} onClose={close}>
              <Change entry={entry} />
            </Dialog>
          )}
        </DialogButton>
      ),
  },
];

export function AuditPage() {
  return (
    <Page title="Audit trail" about="Who changed or retried what, and when. It holds no secrets.">
      <Card>
        <Paged
          load={(query, signal) => api.get("/audit", { query, signal })}
          empty={<Empty title="Nothing has been changed yet">Each change and retry is recorded here.</Empty>}
        >
          {(rows) => <Table rows={rows} columns={columns} keyOf={({ id }) => id} />}
        </Paged>
      </Card>
    </Page>
  );
}
