import { useState } from "preact/hooks";
import { api } from "../api/client";
import { asText } from "../api/json";
import type { Resource } from "../api/resources";
import { useUrl } from "../state/url";
import { Dialog } from "../ui/Dialog";
import { Editor } from "../ui/Editor";

const mediaTypes: Record<string, string> = { json: "application/json", xml: "application/xml", csv: "text/csv" };

export function SendDocument({ type, onClose }: { type: Resource; onClose: () => void }) {
  const { go } = useUrl();
  const [text, setText] = useState("");
  const run = async () => {
    const headers = { "Content-Type": `${mediaTypes[asText(type.format)] ?? "text/plain"}; charset=utf-8` };
    go(
      `/exchanges/${(await api.post("/bus/{informationType}", { path: { informationType: type.name }, text, headers })).id}`,
    );
  };
  return (
    <Dialog wide title={`Send a document as ${type.name}`} onClose={onClose} submit={{ label: "Send", run }}>
      <p>It goes on the internal bus, and is really delivered wherever it matches.</p>
      <Editor label="Document" initial="" onChange={setText} />
    </Dialog>
  );
}
