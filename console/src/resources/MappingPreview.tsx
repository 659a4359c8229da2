import { useEffect, useState } from "preact/hooks";
import { api, prefix } from "../api/client";
import { asText, writeJson } from "../api/json";
import type { Resource } from "../api/resources";
import type { Exchange, Schemas, TrialResult } from "../api/types";
import { labelOf } from "../exchanges/describe";
import { Code } from "../payload/Code";
import { indentJson } from "../payload/decode";
import { PayloadCard } from "../payload/PayloadCard";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { Editor } from "../ui/Editor";
import { messageOf, plural, size, words } from "../ui/format";
import { Select } from "../ui/inputs";
import { Facts, Notice } from "../ui/layout";

const typingPauseMs = 200;
const mostShown = 100_000;
const mappingFields = ["informationType", "map", "format", "xml", "csv", "orderBy"];

export function MappingPreview({ draft }: { draft: Resource }) {
  const [mayTry, mayDraft] = [useMay("operator"), useMay("administrator")];
  const informationType = asText(draft.informationType);
  const recent = useQuery(informationType, async (signal) =>
    informationType
      ? (await api.get("/exchanges", { query: { kind: "document", informationType, limit: 15 }, signal })).items
      : [],
  ).data;
  // Kept as chosen, since the recent ones move on.
  const [chosen, setChosen] = useState<Exchange | "pasted">();
  const [pasted, setPasted] = useState("");
  useEffect(
    () => setChosen(recent && (recent.find(({ status }) => status !== "invalid") ?? "pasted")),
    [informationType, !recent],
  );
  const exchange = chosen === "pasted" ? undefined : chosen;

  const sample = exchange ? { exchange: exchange.id } : { input: pasted };
  const isReady = mayTry && !!informationType && !!(exchange ?? pasted);
  const outcome = useTrial(isReady ? sample : undefined, draft, mayDraft);
  if (!mayTry) return <p class="muted">An operator or an administrator can preview the mapping.</p>;

  const offered = [...(exchange && !recent?.some(({ id }) => id === exchange.id) ? [exchange] : []), ...(recent ?? [])];
  return (
    <div class="stack">
      <Select
        label="Preview on"
        value={exchange?.id ?? ""}
        options={[
          ["", "A pasted sample"],
          ...offered.map((one): [string, string] => [
            one.id,
            `${labelOf(one)}, ${new Date(one.createdAt).toLocaleString()}`,
          ]),
        ]}
        onChange={(id) => setChosen(offered.find((one) => one.id === id) ?? "pasted")}
      />
      {exchange && (
        <details>
          <summary>Its input</summary>
          <PayloadCard
            title="Input"
            id={exchange.id}
            url={`${prefix}/exchanges/${exchange.id}/input`}
            file={exchange.input}
          />
        </details>
      )}
      {chosen === "pasted" && (
        <Editor label="Sample" initial={pasted} onChange={setPasted} placeholder="Paste a document" />
      )}
      {!isReady && (
        <p class="hint">
          {informationType ? "The output appears here as you type." : "Choose the information type first."} Nothing is
          stored or delivered.
        </p>
      )}
      {isReady && outcome?.result && <Outcome result={outcome.result} />}
      {isReady && outcome?.problem && <Notice tone="warn">{outcome.problem}</Notice>}
    </div>
  );
}

/** Keeps the last outcome until the next is there, so that the preview does not flicker. */
function useTrial(sample: Schemas["Sample"] | undefined, draft: Resource, mayDraft: boolean) {
  const [outcome, setOutcome] = useState<{ result?: TrialResult; problem?: string }>();
  useEffect(() => {
    if (!sample) return;
    const stop = new AbortController();
    const run = (resource: Resource) =>
      api.post("/try", {
        body: {
          ...sample,
          subscription: resource.name,
          configuration: mayDraft ? { subscriptions: [resource] } : undefined,
        },
        signal: stop.signal,
      });
    // A delivery that is not filled in yet must not keep the mapping from being seen.
    const mappingAlone = {
      ...Object.fromEntries(mappingFields.map((field) => [field, draft[field]])),
      name: "mapping.preview",
    };
    const timer = setTimeout(
      () => {
        void run(draft.name ? draft : mappingAlone)
          .catch((error: Error) => (mayDraft ? run(mappingAlone) : Promise.reject(error)))
          .then(
            (result) => ({ result }),
            (error) => ({ problem: messageOf(error).replace(/subscriptions\[mapping\.preview\]\./gi, "") }),
          )
          .then((next) => stop.signal.aborted || setOutcome(next));
      },
      outcome ? typingPauseMs : 0,
    );
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [writeJson([sample, draft])]);
  return outcome;
}

function Outcome({ result }: { result: TrialResult }) {
  const shown = result.parts?.[0] ?? result;
  const run = shown.runs?.[0];
  const [problem, output] = [shown.error ?? run?.error, run?.output];
  if (problem) return <Notice tone="warn">{problem}</Notice>;
  if (!run || !output) return <Notice>The mapping gives no result, so the delivery would be skipped.</Notice>;
  const about = [
    size(output.size),
    output.contentType,
    output.base64 && "shown in base64",
    result.partCount && `the first of ${plural(result.partCount, "part")}`,
  ];
  const filledIn = Object.fromEntries(Object.entries(run.settings ?? {}).map(([name, value]) => [words(name), value]));
  return (
    <div class="field">
      <span class="label">
        Output <span class="hint">{about.filter(Boolean).join(" · ")}</span>
      </span>
      <Code label="Preview" text={indentJson(output.text.slice(0, mostShown))} />
      <Facts facts={{ ...filledIn, "Order key": run.orderKey }} />
    </div>
  );
}
