import { useEffect, useState } from "preact/hooks";

export interface Query<T> {
  data?: T;
  /** With data too, it is the latest reload that failed. */
  error?: unknown;
}

const reloads = new Set<() => void>();

/** Reloads all that is on the screen, as after a change. */
export function refresh() {
  reloads.forEach((reload) => reload());
}

/** Loads again when the key changes and, while the tab is visible, everyMs after each answer. */
export function useQuery<T>(key: string, load: (signal: AbortSignal) => Promise<T>, everyMs?: number): Query<T> {
  const [state, setState] = useState<Query<T> & { key?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let running: AbortController | undefined;
    const stop = () => {
      clearTimeout(timer);
      running?.abort();
    };
    const run = async () => {
      stop();
      const { signal } = (running = new AbortController());
      const outcome = await load(signal).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (signal.aborted) return;
      setState((before) => ({ ...(before.key === key && before), key, ...outcome }));
      if (everyMs) timer = setTimeout(poll, everyMs);
    };
    const reload = () => void run();
    const poll = () => {
      if (everyMs && !document.hidden) reload();
    };
    reload();
    reloads.add(reload);
    document.addEventListener("visibilitychange", poll);
    return () => {
      stop();
      reloads.delete(reload);
      document.removeEventListener("visibilitychange", poll);
    };
  }, [key, everyMs]);
  return state.key === key ? state : {};
}
