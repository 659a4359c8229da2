import { useMemo } from "preact/hooks";
import { isJson } from "../api/json";

const mostColoured = 30_000;
const token = /("[^"\\]*(?:\\.[^"\\]*)*":?|-?\d[\d.eE+-]*|true|false|null)/;

const lookOf = (part: string) => (part.endsWith(":") ? "key" : part.startsWith('"') ? "string" : "literal");

export function Code({ text, label }: { text: string; label: string }) {
  const content = useMemo(
    () =>
      text.length > mostColoured || !isJson(text)
        ? text
        : text.split(token).map((part, i) => (i % 2 ? <span class={lookOf(part)}>{part}</span> : part)),
    [text],
  );
  return (
    <pre class="code" tabIndex={0} role="group" aria-label={label}>
      {content}
    </pre>
  );
}
