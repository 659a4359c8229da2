import type { Search } from "../api/types";

// prettier-ignore
export const filterNames = [
  "q", "kind", "status", "informationType", "gateway", "dataSource", "subscription", "partner", "document", "journey",
  "messageId", "correlationId", "property", "needsAttention", "scheduled", "waiting", "since", "until",
] as const satisfies (keyof Search)[];

const unitMs: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A URL may say since=2h, which stays true when it is opened later. */
function instant(text: string): string {
  const [, amount, unit = ""] = /^(\d{1,5})([mhd])$/.exec(text) ?? [];
  return amount ? new Date(Date.now() - Number(amount) * (unitMs[unit] ?? 0)).toISOString() : text;
}

/** The hub judges the values. */
export function searchOf(params: URLSearchParams): Search {
  const given = filterNames.filter((name) => params.get(name));
  return Object.fromEntries(
    given.map((name) => [
      name,
      name === "since" || name === "until" ? instant(params.get(name) ?? "") : params.getAll(name),
    ]),
  );
}
