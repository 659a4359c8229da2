import { listResources } from "../api/resources";
import type { Overview } from "../api/types";
import { kindAt, pageOf } from "../resources/kinds";
import { useQuery } from "../state/query";
import { useMay } from "../state/session";
import { Card } from "../ui/layout";

export function FirstSteps({ overview: { sources, subscriptions, gateways } }: { overview: Overview }) {
  const types = useQuery("types", () => listResources("information-types")).data ?? [];
  const mayAdd = useMay("administrator");
  const steps = [
    {
      kind: kindAt("information-types"),
      done: types.length,
      title: "Name your documents",
      why: "Say what an order is, and by which number you will look for it.",
    },
    {
      kind: kindAt("data-sources"),
      done: sources.length,
      title: "Connect a broker",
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
      href: sources[0] && `${pageOf("data-sources", sources[0].name)}/discover`,
    },
  ];
  const next = steps.find(({ done }) => !done);
  return (
    <Card
      title="From a queue to a delivered message"
      about={mayAdd ? "Four steps. Or apply a file with bitween apply." : "An administrator has yet to set this up."}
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
