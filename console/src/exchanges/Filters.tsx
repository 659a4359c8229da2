import { useState } from "preact/hooks";
import { listResources } from "../api/resources";
import type { Exchange } from "../api/types";
import { namesOf } from "../resources/choices";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { useUrl } from "../state/url";
import { capital, words } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Input, Select, Switch, type Option } from "../ui/inputs";
import { filterNames } from "./search";

const statuses: Exchange["status"][] = [
  "failed",
  "rejected",
  "invalid",
  "unrouted",
  "pending",
  "succeeded",
  "skipped",
  "routed",
  "split",
];
const periods: Option[] = [
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
];
const alwaysShown: string[] = ["status", "informationType", "gateway", "subscription", "since"];

/** As a datetime-local input has it. */
function localTime(instant: string): string {
  const date = new Date(instant);
  return /^\d{4}-/.test(instant) && date.getTime()
    ? new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
    : "";
}

export function Filters() {
  const url = useUrl();
  const overview = useOverview().data;
  const [types, partners] =
    useQuery("names", () => Promise.all([listResources("information-types"), listResources("partners")])).data ?? [];
  const select = (name: string, options: Option[], label = words(name)) => (
    <Select
      label={label}
      value={url.get(name)}
      options={[["", "Any"], ...options]}
      onChange={(value) => url.set({ [name]: value })}
    />
  );
  const time = (name: string, label: string) => (
    <Input
      type="datetime-local"
      label={label}
      value={localTime(url.get(name))}
      onChange={(value) => /^[12]\d{3}-/.test(value) && url.set({ [name]: new Date(value).toISOString() })}
    />
  );
  const flag = (name: string, label: string) => (
    <Switch label={label} on={!!url.get(name)} onChange={(on) => url.set({ [name]: on ? "true" : "" })} />
  );
  return (
    <>
      <div class="filters">
        {select(
          "status",
          statuses.map((status) => [status, capital(status)]),
        )}
        {select("informationType", namesOf(types), "Type")}
        {select("gateway", namesOf(overview?.gateways))}
        {select("subscription", namesOf(overview?.subscriptions))}
        {select("since", periods, "When")}
      </div>
      <details>
        <summary>More filters</summary>
        <div class="stack">
          <div class="filters">
            {select("kind", [
              ["document", "Documents"],
              ["delivery", "Deliveries"],
            ])}
            {select("dataSource", namesOf(overview?.sources))}
            {select("partner", namesOf(partners))}
            {time("since", "From")}
            {time("until", "Until")}
          </div>
          <PropertyFilter />
          <div class="row">
            {flag("needsAttention", "Needs attention")}
            {flag("scheduled", "Scheduled retries")}
            {flag("waiting", "Waiting for an earlier one")}
          </div>
        </div>
      </details>
      <Applied />
    </>
  );
}

function PropertyFilter() {
  const url = useUrl();
  const [typed, setTyped] = useState("");
  const add = (event: Event) => {
    event.preventDefault();
    url.set({ property: [...url.params.getAll("property"), typed.trim()] });
    setTyped("");
  };
  return (
    <form class="filters" onSubmit={add}>
      <Input required label="Promoted property" placeholder="name:value" value={typed} onChange={setTyped} />
      <button class="add">Add filter</button>
    </form>
  );
}

/** The filters that may be out of sight, each with a way to drop it. */
function Applied() {
  const url = useUrl();
  const applied = filterNames.flatMap((name) => url.params.getAll(name).map((value) => ({ name, value })));
  if (!applied.length) return null;
  return (
    <div class="row">
      {applied
        .filter(({ name }) => !alwaysShown.includes(name))
        .map(({ name, value }) => {
          const label = name === "q" ? `“${value}”` : value === "true" ? words(name) : `${words(name)}: ${value}`;
          const without = url.linkWith({ [name]: url.params.getAll(name).filter((other) => other !== value) });
          return (
            <a key={name + value} class="tag" href={without} aria-label={`Remove the filter ${label}`}>
              {label}
              <Icon name="remove" />
            </a>
          );
        })}
      <a href={url.path}>Clear all</a>
    </div>
  );
}
