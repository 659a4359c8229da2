import { words } from "./format";

export type Tone = "good" | "warn" | "bad" | "info" | "idle";

const states: Record<Tone, string[]> = {
  good: ["succeeded", "connected", "running", "consuming", "ok", "finished"],
  warn: ["degraded", "blocked", "held", "holding", "warning", "unrouted", "unassigned", "parked"],
  bad: ["failed", "rejected", "invalid", "disconnected", "failing", "silent"],
  info: ["pending", "connecting", "waiting", "routed", "split", "startingOrStopping"],
  idle: [],
};

export const toneOf = (state: string): Tone =>
  (Object.keys(states) as Tone[]).find((tone) => states[tone].includes(state)) ?? "idle";

export const Badge = ({ state }: { state: string }) => (
  <span class={`badge ${toneOf(state)}`}>{state === "ok" ? "OK" : words(state)}</span>
);
