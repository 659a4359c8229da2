import { asText } from "../api/json";
import type { Resource } from "../api/resources";
import { withField } from "../form/tree";
import { useMay } from "../state/session";
import { Card } from "../ui/layout";
import { AdapterSettings, Picked, Remaining, type FormProps } from "./sections";
import { SourceTest } from "./SourceTest";

export function DataSourceForm(form: FormProps) {
  const { draft, setDraft, settings } = form;
  const provider = asText(draft.provider);
  const choose = (changed: Resource) =>
    setDraft(changed.provider === draft.provider ? changed : withField(changed, "settings", undefined));
  // A database takes neither of these, so they show only to be cleared.
  const unfit = settings.providers[provider]?.polled
    ? ["consumeOn", "dedupeScope"].filter((name) => !(name in draft))
    : [];
  return (
    <>
      <Card title="Connection">
        <Picked form={form} names={["name", "provider"]} onChange={choose} />
        {provider && (
          <AdapterSettings
            key={provider}
            declared={settings.providers[provider]?.settings}
            path="settings"
            value={draft.settings}
            onChange={(value) => setDraft(withField(draft, "settings", value))}
          />
        )}
      </Card>
      {useMay("administrator") && provider && <SourceTest name={draft.name || "unnamed"} draft={draft} />}
      <Card title="Deduplication and limits">
        <Remaining form={form} placed={["provider", "settings", ...unfit]} first={3} />
      </Card>
    </>
  );
}
