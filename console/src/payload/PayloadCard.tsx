import { useMemo, useState } from "preact/hooks";
import { send } from "../api/client";
import type { StoredFile } from "../api/types";
import { useQuery } from "../state/query";
import { CopyButton } from "../ui/buttons";
import { size } from "../ui/format";
import { Switch } from "../ui/inputs";
import { Card } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Code } from "./Code";
import { decode, indentJson, type Payload } from "./decode";

const mostShown = 128 << 10;

export async function fetchPayload(
  url: string,
  file: StoredFile,
  limit: number,
  signal: AbortSignal,
): Promise<Payload> {
  const response = await send("get", url, { signal });
  return decode(response.body ?? new Blob().stream(), file, limit);
}

/** Never an extension that a browser or a desktop would run. */
const extensionOf = (file: StoredFile, payload?: Payload) =>
  payload?.gzipped ? "gz" : payload?.binary ? "bin" : file.contentType?.includes("json") ? "json" : "txt";

export function PayloadCard({ title, url, file, id }: { title: string; url: string; file: StoredFile; id: string }) {
  const query = useQuery(url, (signal) => fetchPayload(url, file, mostShown, signal));
  const { gzipped, charset, binary } = query.data ?? {};
  const about = [
    size(file.size),
    file.contentType,
    gzipped && "unpacked from gzip",
    binary ? "binary" : charset !== "utf-8" && charset,
  ];
  const download = (
    <a
      class="button quiet"
      href={url}
      aria-label={`Download ${title}`}
      download={`${id}-${title.toLowerCase()}.${extensionOf(file, query.data)}`}
    >
      Download
    </a>
  );
  return (
    <Card title={title} about={about.filter(Boolean).join(" · ")} actions={download}>
      <Loaded query={query}>{(payload) => <Shown title={title} payload={payload} />}</Loaded>
    </Card>
  );
}

function Shown({ title, payload: { text, cut, binary } }: { title: string; payload: Payload }) {
  const [indent, setIndent] = useState(true);
  const indented = useMemo(() => indentJson(text), [text]);
  if (!text) return <p class="muted">It is empty.</p>;
  return (
    <>
      <Code label={title} text={indent ? indented : text} />
      <div class="row spread">
        {indented !== text && <Switch label="Indent" on={indent} onChange={setIndent} />}
        {cut ? (
          <p class="hint">This is only the start. Download it to see all of it.</p>
        ) : (
          !binary && <CopyButton text={text} />
        )}
      </div>
    </>
  );
}
