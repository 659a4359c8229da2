import { useState } from "preact/hooks";

/** Runs what a form submits, and keeps its error for the form to show. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const run = (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: unknown) => setState({ error }),
    );
  };
  return { ...state, run, clear: () => setState({}) };
}
