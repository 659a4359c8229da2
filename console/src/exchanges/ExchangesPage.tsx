import { useState } from "preact/hooks";
import { api } from "../api/client";
import { useUrl } from "../state/url";
import { ActionButton } from "../ui/buttons";
import { plural } from "../ui/format";
import { Switch } from "../ui/inputs";
import { Card, Empty, Page } from "../ui/layout";
import { Paged } from "../ui/Table";
import { BulkButton } from "./BulkButton";
import { ExchangeTable } from "./ExchangeTable";
import { Filters } from "./Filters";
import { searchOf } from "./search";

export function ExchangesPage() {
  const url = useUrl();
  const isLive = !!url.get("live");
  const search = () => searchOf(url.params);
  const isFiltered = Object.keys(search()).length > 0;
  const actions = (
    <>
      <Switch label="Live tail" on={isLive} onChange={(on) => url.set({ live: on ? "true" : "" })} />
      <Count key={url.linkWith({ live: undefined })} count={() => api.get("/exchanges/count", { query: search() })} />
      {url.get("needsAttention") ? (
        <BulkButton action="dismiss" search={search} />
      ) : (
        <BulkButton action="replay" search={search} />
      )}
      <BulkButton action="retry" search={search} />
    </>
  );
  const empty = isFiltered ? (
    <Empty title="No exchange matches">
      The search needs a whole id, or the exact value of a promoted property. A message that never became an exchange
      may be <a href="/parked">parked</a>, or still wait at its <a href="/data-sources">data source</a>.
    </Empty>
  ) : (
    <Empty title="No exchanges yet">
      Every message that a <a href="/bus-gateways">gateway</a> takes in appears here, with each delivery of it.
    </Empty>
  );
  return (
    <Page
      title="Exchanges"
      about="Every document taken in and every attempt to deliver one, newest first."
      actions={actions}
    >
      <Card>
        <Filters />
        <Paged
          load={(paging, signal) => api.get("/exchanges", { query: { ...search(), ...paging }, signal })}
          everyMs={isLive ? 1000 : undefined}
          empty={empty}
        >
          {(rows) => <ExchangeTable rows={rows} />}
        </Paged>
      </Card>
    </Page>
  );
}

/** Only when asked, since it can be slow on millions. */
function Count({ count }: { count: () => Promise<{ count: number }> }) {
  const [counted, setCounted] = useState<number>();
  return (
    <ActionButton
      needs="viewer"
      label={counted === undefined ? "Count" : plural(counted, "exchange")}
      run={async () => setCounted((await count()).count)}
    />
  );
}
