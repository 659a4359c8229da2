import { useState } from "preact/hooks";
import { api, prefix } from "../api/client";
import type { Parked } from "../api/types";
import { PayloadCard } from "../payload/PayloadCard";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { useUrl } from "../state/url";
import { Badge } from "../ui/Badge";
import { ConfirmButton, DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { capital, words } from "../ui/format";
import { Select } from "../ui/inputs";
import { Card, Facts, Notice, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Time } from "../ui/Time";
import { Headers, originFacts } from "./origin";

export function ParkedPage({ id }: { id: string }) {
  const { go } = useUrl();
  const query = useQuery(id, (signal) => api.get("/parked/{id}", { path: { id }, signal }));
  const shown = query.data;
  const actions = shown && (
    <>
      <ConfirmButton
        label="Delete"
        needs="administrator"
        look="destructive"
        question="Delete this message for good?"
        done="Deleted."
        run={() => api.delete("/parked/{id}", { path: { id } }).then(() => go("/parked"))}
      >
        The broker no longer has it, so this may be the only copy.
      </ConfirmButton>
      <DialogButton label="Send on" needs="operator" look="primary">
        {(close) => <SendOn parked={shown} onClose={close} />}
      </DialogButton>
    </>
  );
  return (
    <Page
      title={shown ? words(shown.reason) : "Parked message"}
      parent={["Parked messages", "/parked"]}
      badge={<Badge state="parked" />}
      actions={actions}
    >
      <Loaded query={query}>
        {(parked) => (
          <>
            <Notice
              tone="warn"
              actions={parked.original && <a href={`/exchanges/${parked.original}`}>See the original</a>}
            >
              {capital(parked.detail)}
            </Notice>
            <PayloadCard title="Input" id={id} url={`${prefix}/parked/${id}/input`} file={parked.input} />
            <Card title="Details">
              <Facts
                facts={{ ID: <code>{id}</code>, Parked: <Time at={parked.createdAt} />, ...originFacts(parked) }}
              />
            </Card>
            <Headers headers={parked.headers} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function SendOn({ parked, onClose }: { parked: Parked; onClose: () => void }) {
  const { go } = useUrl();
  const [gateway, setGateway] = useState(parked.gateway ?? "");
  const gateways = useOverview().data?.gateways.map(({ name }) => name) ?? [];
  const run = async () =>
    go(`/exchanges/${(await api.post("/parked/{id}/send", { path: { id: parked.id }, query: { gateway } })).id}`);
  return (
    <Dialog title="Send it into a gateway?" onClose={onClose} submit={{ label: "Send", run }}>
      <p>It becomes a document and is delivered like any other, even if it is a duplicate.</p>
      <Select
        label="Gateway"
        value={gateway}
        options={[["", "The one that reads its endpoint"], ...gateways]}
        onChange={setGateway}
      />
    </Dialog>
  );
}
