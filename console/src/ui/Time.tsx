import { duration } from "./format";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function Time({ at }: { at?: string }) {
  if (!at) return null;
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={at}>
      {(isToday ? clock : calendar).format(date)}
    </time>
  );
}

export function Ago({ at }: { at?: string }) {
  if (!at) return null;
  const ms = Date.now() - Date.parse(at);
  return (
    <time dateTime={at} title={at}>
      {Math.abs(ms) < 2000 ? "now" : ms > 0 ? `${duration(ms)} ago` : `in ${duration(-ms)}`}
    </time>
  );
}
