import { asList } from "../api/json";
import type { Resource } from "../api/resources";
import { withField } from "../form/tree";
import { useOverview } from "../state/overview";
import { CopyButton } from "../ui/buttons";
import { Card, Notice } from "../ui/layout";
import { AdapterSettings, Guarded, Picked, Remaining, type FormProps } from "./sections";

const placed = ["informationType", "dataSource", "endpoint", "settings", "partners", "routes"];

export function GatewayForm(form: FormProps) {
  const { draft, isNew, kind } = form;
  const live = useOverview().data?.gateways.find(({ name }) => name === draft.name);
  const leadsNowhere = !isNew && !asList(draft.routes).length && live?.subscriptions.length === 0;
  return (
    <>
      {leadsNowhere && (
        <Notice tone={draft.paused ? "info" : "warn"}>
          {draft.paused
            ? "It is paused, so that it drains nothing early. Add a route below, then resume it."
            : "It has no route, so what it takes in is stored as unrouted and goes nowhere."}
        </Notice>
      )}
      <Card title="Where documents come from">
        <Guarded locked={!isNew}>
          <Picked form={form} names={["name", "informationType"]} />
        </Guarded>
        {kind.path === "bus-gateways" ? <BusEntry {...form} /> : <PartnerEntry {...form} />}
      </Card>
      <Card>
        <Picked form={form} names={["routes"]} />
      </Card>
      <Card title="Options">
        <Remaining form={form} placed={placed} />
      </Card>
    </>
  );
}

function BusEntry(form: FormProps) {
  const { draft, setDraft, settings } = form;
  const sources = useOverview().data?.sources;
  const providerOf = (gateway: Resource) => sources?.find(({ name }) => name === gateway.dataSource)?.provider;
  const provider = providerOf(draft);
  const move = (moved: Resource) => {
    const fitting = providerOf(moved) === provider ? moved : withField(moved, "settings", undefined);
    setDraft(moved.dataSource ? fitting : withField(fitting, "endpoint", undefined));
  };
  return (
    <>
      <Picked form={form} names={draft.dataSource ? ["dataSource", "endpoint"] : ["dataSource"]} onChange={move} />
      {provider && (
        <AdapterSettings
          key={provider}
          first={0}
          declared={settings.providers[provider]?.endpointSettings}
          path="settings"
          value={draft.settings}
          onChange={(value) => setDraft(withField(draft, "settings", value))}
        />
      )}
    </>
  );
}

function PartnerEntry(form: FormProps) {
  const address = `${location.origin}/partner/v1/gateways/${form.draft.name}`;
  return (
    <>
      {!form.isNew && (
        <div class="secret">
          <code>POST {address}</code>
          <CopyButton text={address} />
        </div>
      )}
      <Picked form={form} names={["partners"]} />
    </>
  );
}
