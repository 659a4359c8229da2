import { useState } from "preact/hooks";
import { api } from "../api/client";
import { writeJson, type Tree } from "../api/json";
import type { Schemas } from "../api/types";
import { useAction } from "../state/action";
import { Badge } from "../ui/Badge";
import { capital } from "../ui/format";
import { Card } from "../ui/layout";
import { Failure } from "../ui/Loaded";
import { withoutOwnPath } from "./problems";

interface Props {
  name: string;
  /** A data source or a configuration. Without one, what is saved is tested. */
  draft?: Tree;
  /** The subscription whose receive the draft has. */
  receiver?: string;
}

export function SourceTest({ name, draft, receiver }: Props) {
  const [result, setResult] = useState<Schemas["Tested"] & { of: string }>();
  const action = useAction();
  const test = async () => {
    setResult(undefined);
    const tested = await api.post("/data-sources/{name}/test", {
      path: { name },
      body: draft as Schemas["DataSource"] | undefined,
    });
    setResult({ ...tested, of: writeJson(draft) });
  };
  const button = (
    <button type="button" aria-disabled={action.busy} onClick={() => action.run(test)}>
      {action.busy ? "Testing…" : "Test"}
    </button>
  );
  return (
    <Card
      title={receiver ? "Test the query" : "Test the connection"}
      about={`Checks the settings ${draft ? "above, without saving them" : "as saved"}. It consumes nothing.`}
      actions={button}
    >
      <Failure error={withoutOwnPath(action.error, receiver ?? name)} />
      {result && (
        <div class="stack" role="status">
          <ul class="checks">
            {result.checks.map((check, i) => (
              <li key={i}>
                <Badge state={check.status} />
                <div>
                  <strong>{capital(check.name)}</strong>
                  <p class="muted">{check.message}</p>
                </div>
              </li>
            ))}
          </ul>
          <p class="hint">
            {result.ok ? "No check failed" : "A check failed"} on node {result.node}.{" "}
            {result.of !== writeJson(draft) && "The settings have changed since."}
          </p>
        </div>
      )}
    </Card>
  );
}
