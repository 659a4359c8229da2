import { useLocation } from "preact-iso";

type Changes = Record<string, string | string[] | undefined>;

export function href(path: string, changes: Changes, from?: URLSearchParams): string {
  const params = new URLSearchParams(from);
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values].flat()) if (value) params.append(name, value);
  }
  return params.size ? `${path}?${params}` : path;
}

/** The URL holds each view's filters, so that a view can be shared. */
export function useUrl() {
  const { url, path, route } = useLocation();
  const params = new URL(url, location.origin).searchParams;
  const linkWith = (changes: Changes) => href(path, { cursor: undefined, ...changes }, params);
  return {
    path,
    params,
    linkWith,
    go: route,
    get: (name: string) => params.get(name) ?? "",
    set: (changes: Changes) => route(linkWith(changes), true),
  };
}
