import { useEffect, useRef, useState } from "preact/hooks";
import { Loading } from "./Loaded";

export interface EditorProps {
  label: string;
  /** Read once: give the editor a new key to start it over. */
  initial: string;
  onChange: (text: string) => void;
  placeholder?: string;
  readOnly?: boolean;
}

export function Editor(props: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [state, setState] = useState<"loading" | "ready" | "unavailable">("loading");
  useEffect(() => {
    const mounted = import("./codemirror").then(
      ({ mountEditor }) => {
        setState("ready");
        return (
          host.current &&
          mountEditor(host.current, { ...latest.current, onChange: (text) => latest.current.onChange(text) })
        );
      },
      // An upgrade of the hub takes this build's files away.
      () => setState("unavailable"),
    );
    return () => void mounted.then((view) => view?.destroy());
  }, []);
  if (state === "unavailable") {
    return (
      <textarea
        class="mono"
        rows={8}
        aria-label={props.label}
        readOnly={props.readOnly}
        defaultValue={props.initial}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    );
  }
  return (
    <div class="editor">
      {state === "loading" && <Loading />}
      <div ref={host} />
    </div>
  );
}
