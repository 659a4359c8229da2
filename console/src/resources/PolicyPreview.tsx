import { useState } from "preact/hooks";
import { api } from "../api/client";
import { useQuery } from "../state/query";
import { plural } from "../ui/format";
import { Select, type Option } from "../ui/inputs";
import { Card } from "../ui/layout";
import { Loaded } from "../ui/Loaded";

const failures: Option[] = [
  ["0", "No connection"],
  ...[400, 401, 404, 409, 422, 429, 500, 503].map((status): Option => [`${status}`, `Status ${status}`]),
];
const mostDelays = 20;

export function PolicyPreview({ name }: { name: string }) {
  const [status, setStatus] = useState("503");
  const query = useQuery(name + status, (signal) =>
    api.post("/retry-policies/{name}/preview", { path: { name }, body: { status: Number(status) }, signal }),
  );
  return (
    <Card title="What the saved policy does">
      <div class="filters">
        <Select label="If this keeps happening" value={status} options={failures} onChange={setStatus} />
      </div>
      <Loaded query={query}>
        {({ rule, attempts, delays }) => (
          <div class="row">
            {rule === null
              ? "No rule matches, so there is no retry."
              : `Rule ${rule + 1} matches: ${plural(attempts, "attempt")} in all${delays.length ? ", with waits of" : "."}`}
            {delays.slice(0, mostDelays).map((delay, i) => (
              <span class="tag" key={i}>
                {delay}
              </span>
            ))}
            {delays.length > mostDelays && "…"}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
