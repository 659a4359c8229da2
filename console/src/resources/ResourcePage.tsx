import { api } from "../api/client";
import { deleteResource, getResource, setPaused, type KindPath, type Versioned } from "../api/resources";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { href, useUrl } from "../state/url";
import { Badge } from "../ui/Badge";
import { ActionButton, ConfirmButton, DialogButton } from "../ui/buttons";
import { capital } from "../ui/format";
import { Notice, Page, Tabs } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Discover } from "./Discover";
import type { Kind } from "./kinds";
import { liveByName } from "./live";
import { useOrigins } from "./origins";
import { PartnerKeys } from "./PartnerKeys";
import { PolicyPreview } from "./PolicyPreview";
import { ResourceForm } from "./ResourceForm";
import { SendDocument } from "./SendDocument";
import { SourcePanel } from "./SourcePanel";
import { SubscriptionPanel } from "./SubscriptionPanel";

const searchFilters: Partial<Record<KindPath, string>> = {
  "information-types": "informationType",
  "data-sources": "dataSource",
  "bus-gateways": "gateway",
  "api-gateways": "gateway",
  subscriptions: "subscription",
  partners: "partner",
};

function Form({ kind, latest }: { kind: Kind; latest: Versioned }) {
  const query = useQuery("settings", (signal) => api.get("/settings", { signal }));
  return (
    <Loaded query={query}>{(settings) => <ResourceForm kind={kind} settings={settings} latest={latest} />}</Loaded>
  );
}

/** The URL may fill in fields. */
export function NewResource({ kind }: { kind: Kind }) {
  const url = useUrl();
  const given = ["informationType", "dataSource", "endpoint"]
    .filter(url.get)
    .map((name): [string, string] => [name, url.get(name)]);
  const receive = url.get("poll") && { dataSource: url.get("poll"), query: `SELECT * FROM ${url.get("table")}` };
  const resource = {
    name: "",
    ...Object.fromEntries(given),
    ...(receive && { receive }),
    ...(url.get("paused") && { paused: true }),
  };
  return (
    <Page title={`New ${kind.noun}`} about={kind.about} parent={[kind.title, `/${kind.path}`]}>
      <Form kind={kind} latest={{ resource, etag: "" }} />
    </Page>
  );
}

export function ResourcePage({ kind, name }: { kind: Kind; name: string }) {
  const query = useQuery(name, () => getResource(kind.path, name));
  const live = liveByName(useOverview().data, kind.path).get(name);
  const file = useOrigins(kind.path)(name);
  const about = file && (
    <>
      From the file <code>{file}</code>. A change made here lasts until that file is applied again.
    </>
  );
  return (
    <Page
      title={name}
      about={about}
      parent={[kind.title, `/${kind.path}`]}
      badge={live && <Badge state={live.state} />}
      actions={query.data && <Actions kind={kind} latest={query.data} />}
    >
      {live?.error && <Notice tone="warn">{live.error}</Notice>}
      <Loaded query={query}>{(latest) => <Body kind={kind} latest={latest} />}</Loaded>
    </Page>
  );
}

function Body({ kind, latest }: { kind: Kind; latest: Versioned }) {
  const url = useUrl();
  const mayDiscover = useMay("operator");
  const { name } = latest.resource;
  const form = <Form kind={kind} latest={latest} />;
  if (kind.path === "data-sources") {
    const tabs = mayDiscover ? ["live", "discover", "settings"] : ["live", "settings"];
    const [base, view] = [`/data-sources/${name}`, tabs.find((tab) => url.path.endsWith(`/${name}/${tab}`)) ?? "live"];
    return (
      <>
        <Tabs
          label="Views"
          current={capital(view)}
          tabs={tabs.map((tab) => [capital(tab), tab === "live" ? base : `${base}/${tab}`])}
        />
        {view === "live" ? <SourcePanel name={name} /> : view === "discover" ? <Discover name={name} /> : form}
      </>
    );
  }
  return (
    <>
      {kind.path === "subscriptions" && <SubscriptionPanel subscription={latest.resource} />}
      {kind.path === "partners" && <PartnerKeys name={name} />}
      {kind.path === "retry-policies" && <PolicyPreview name={name} />}
      {form}
    </>
  );
}

function Actions({ kind, latest }: { kind: Kind; latest: Versioned }) {
  const { go } = useUrl();
  const { name, paused } = latest.resource;
  const filter = searchFilters[kind.path];
  const remove = () => deleteResource(kind.path, latest).then(() => go(`/${kind.path}`));
  return (
    <>
      {filter && (
        <a class="button" href={href("/exchanges", { [filter]: name })}>
          Exchanges
        </a>
      )}
      {kind.path === "information-types" && (
        <DialogButton label="Send a document" needs="administrator">
          {(close) => <SendDocument type={latest.resource} onClose={close} />}
        </DialogButton>
      )}
      {paused ? (
        <ActionButton
          label="Resume"
          needs="operator"
          done={`Resumed ${name}.`}
          run={() => setPaused(kind.path, name, false)}
        />
      ) : (
        kind.pauseEffect && (
          <ConfirmButton
            label="Pause"
            needs="operator"
            question={`Pause ${name}?`}
            done={`Paused ${name}.`}
            run={() => setPaused(kind.path, name, true)}
          >
            {kind.pauseEffect}
          </ConfirmButton>
        )
      )}
      <ConfirmButton
        label="Delete"
        needs="administrator"
        look="destructive"
        question={`Delete the ${kind.noun} ${name}?`}
        done={`Deleted ${name}.`}
        run={remove}
      >
        This cannot be undone. Exchanges on record are kept.
      </ConfirmButton>
    </>
  );
}
