import type { Exchange } from "../api/types";
import { Badge, toneOf } from "../ui/Badge";
import { Time } from "../ui/Time";
import { entryOf } from "./describe";
import { Outcome } from "./ExchangeTable";

/** Groups the steps under what led to them, oldest first. A chain's attempts stand together. */
function byCause(steps: Exchange[]): Map<string | undefined, Exchange[]> {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const firstAttempt = (step: Exchange): Exchange => {
    const before = step.kind === "delivery" && byId.get(step.retryOf ?? "");
    return before ? firstAttempt(before) : step;
  };
  const placeOf = (step: Exchange) => `${firstAttempt(step).id} ${step.id}`;
  const groups = new Map<string | undefined, Exchange[]>();
  for (const step of [...byId.values()].sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1))) {
    const { parent, document, retryOf } = firstAttempt(step);
    const cause = [parent, document, retryOf].find((id) => id && byId.has(id));
    groups.set(cause, [...(groups.get(cause) ?? []), step]);
  }
  return groups;
}

function titleOf(step: Exchange): string {
  if (step.subscription) return step.subscription + (step.partner ? ` for ${step.partner}` : "");
  if (step.retryOf) return `${step.informationType}, routed again`;
  return step.part ? `Part ${step.part}` : `${step.informationType} from ${entryOf(step)}`;
}

export function Journey({ steps, current }: { steps: Exchange[]; current: string }) {
  const groups = byCause(steps);
  const branch = (cause?: string) =>
    groups.has(cause) && (
      <ol class="journey">
        {groups.get(cause)?.map((step) => (
          <li key={step.id}>
            <a href={`/exchanges/${step.id}`} aria-current={step.id === current && "page"}>
              <span class={`dot ${toneOf(step.status)}`} />
              <strong>{titleOf(step)}</strong>
              {(step.attempt ?? 1) > 1 && <span class="tag">attempt {step.attempt}</span>}
              <Badge state={step.status} />
              <span class="outcome">
                <Outcome exchange={step} />
              </span>
              <span class="muted">
                <Time at={step.finishedAt ?? step.createdAt} />
              </span>
            </a>
            {branch(step.id)}
          </li>
        ))}
      </ol>
    );
  return <>{branch()}</>;
}
