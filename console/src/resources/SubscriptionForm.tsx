import { asText, asTree, type Tree } from "../api/json";
import { Fields, undeclared } from "../form/Fields";
import { withField } from "../form/tree";
import { useMay } from "../state/session";
import { Card } from "../ui/layout";
import { MappingPreview } from "./MappingPreview";
import { AdapterSettings, declaredFields, Guarded, named, Picked, Remaining, type FormProps } from "./sections";
import { SourceTest } from "./SourceTest";

const intake = ["name", "informationType", "filter", "receive"];
const afterwards = ["retryPolicy", "orderBy", "next", "publishAs"];

export function SubscriptionForm(form: FormProps) {
  const writing = ["format", ...["xml", "csv"].filter((format) => form.draft.format === format || form.draft[format])];
  return (
    <>
      <Card title="What it takes" about="Without a filter or a receive, it runs when a gateway's route leads to it.">
        <Picked form={form} names={intake} />
      </Card>
      <ReceiveTest draft={form.draft} />
      <Card title="Mapping">
        <div class="halves">
          <div class="stack tall">
            <Picked form={form} names={["map"]} />
            <Picked form={form} names={writing} />
          </div>
          <MappingPreview draft={form.draft} />
        </div>
      </Card>
      <Card title="Delivery">
        <Delivery {...form} />
      </Card>
      <Card title="Retries, order and what follows">
        <Picked form={form} names={afterwards} />
        <Remaining form={form} placed={[...intake, ...afterwards, "map", "format", "xml", "csv", "delivery"]} />
      </Card>
    </>
  );
}

/** Leaves the rest of the draft out, so that a delivery that is not filled in yet does not stand in the way. */
function ReceiveTest({ draft: { name, informationType, receive } }: Pick<FormProps, "draft">) {
  const source = asText(asTree(receive).dataSource);
  if (!useMay("administrator") || !source) return null;
  const receiver = name || "unnamed";
  const subscriptions = [{ name: receiver, informationType, receive }];
  return <SourceTest name={source} receiver={receiver} draft={{ dataSources: [], subscriptions }} />;
}

function Delivery(form: FormProps) {
  const { draft, setDraft, settings } = form;
  const delivery = asTree(draft.delivery);
  const name = asText(delivery.adapter);
  const adapter = settings.deliveries[name];
  const declared = named(declaredFields(form), ["delivery"])[0]?.fields ?? [];
  const fields = [...declared, ...undeclared(declared, delivery)]
    .filter(
      (field) =>
        field.name === "adapter" ||
        (name && field.name !== "settings" && (field.name !== "dataSource" || adapter?.providers)),
    )
    .map((field) => ({ ...field, required: field.name === "dataSource" }));
  // One adapter's settings mean nothing to another.
  const set = (changed: Tree) =>
    setDraft(
      withField(
        draft,
        "delivery",
        changed.adapter === name ? changed : changed.adapter && { adapter: changed.adapter },
      ),
    );
  return (
    <>
      <Guarded>
        <Fields fields={fields} path="delivery" value={delivery} onChange={set} />
      </Guarded>
      {name && (
        <AdapterSettings
          key={name}
          declared={adapter?.settings}
          path="delivery.settings"
          value={delivery.settings}
          onChange={(value) => set(withField(delivery, "settings", value))}
        />
      )}
    </>
  );
}
