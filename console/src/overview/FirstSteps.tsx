import { api } from "../api/client";
import { listResources } from "../api/resources";
import type { Overview } from "../api/types";
import { kindAt, pageOf } from "../resources/kinds";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { Card } from "../ui/layout";

export function FirstSteps({ overview: { sources, subscriptions, gateways } }: { overview: Overview }) {
  const types = useQuery("types", () => listResources("information-types")).data ?? [];
  const mayAdd = useMay("administrator");
  const providers = useQuery("settings", (signal) => api.get("/settings", { signal })).data?.providers;
  const source = sources.find(({ provider }) => !providers?.[provider]?.polled) ?? sources[0];
  const isDatabase = source && providers?.[source.provider]?.polled;
  const discover = source && `${pageOf("data-sources", source.name)}/discover`;
  const pollTable = {
    kind: kindAt("subscriptions"),
    done: gateways.length,
    title: "Poll a table",
    why: "A subscription reads its rows with a query, maps them and delivers them.",
    href: discover,
  };
  const all = [
    {
      kind: kindAt("information-types"),
      done: types.length,
      title: "Name your documents",
      why: "Say what an order is, and by which number you will look for it.",
    },
    {
      kind: kindAt("data-sources"),
      done: sources.length,
      title: "Connect a broker or a database",
      why: "Test the connection before you save it.",
    },
    {
      kind: kindAt("subscriptions"),
      done: subscriptions.length,
      title: "Say where they go",
      why: "Map a document beside a live preview, and choose its destination.",
    },
    {
      kind: kindAt("bus-gateways"),
      done: gateways.length,
      title: "Read a queue",
      why: "A gateway takes its messages and routes them to subscriptions.",
      href: discover,
    },
  ];
  const steps = isDatabase ? [...all.slice(0, 2), pollTable] : all;
  const next = steps.find(({ done }) => !done);
  return (
    <Card
      title={`From a ${isDatabase ? "table" : "queue"} to a delivered message`}
      about={
        mayAdd ? "Follow these steps, or apply a file with bitween apply." : "An administrator has yet to set this up."
      }
    >
      <ol class="steps">
        {steps.map((step) => (
          <li key={step.title}>
            <div>
              <strong>{step.title}</strong>
              <p class="muted">{step.why}</p>
            </div>
            {step.done ? (
              <span class="badge good">Done</span>
            ) : (
              mayAdd && (
                <a class={`button ${step === next ? "primary" : ""}`} href={step.href ?? `/new/${step.kind.path}`}>
                  New {step.kind.noun}
                </a>
              )
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}
