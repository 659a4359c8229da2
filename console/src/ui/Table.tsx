import type { ComponentChildren } from "preact";
import type { Listing } from "../api/types";
import { useQuery } from "../state/query";
import { useUrl } from "../state/url";
import { Loaded } from "./Loaded";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  look?: "number" | "actions" | "wide";
}

export function Table<T>({ rows, columns, keyOf }: { rows: T[]; columns: Column<T>[]; keyOf: (row: T) => string }) {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} class={look}>
                <span class={look === "actions" ? "unseen" : ""}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, cell, look }) => (
                <td key={title} class={look} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagedProps<T> {
  load: (paging: { cursor: string; limit: number }, signal: AbortSignal) => Promise<Listing<T>>;
  everyMs?: number;
  empty: ComponentChildren;
  children: (rows: T[]) => ComponentChildren;
}

/** One page of a list that is newest first. The cursor is in the URL. */
export function Paged<T>({ load, everyMs, empty, children }: PagedProps<T>) {
  const url = useUrl();
  const cursor = url.get("cursor");
  const query = useQuery(
    url.linkWith({ cursor, live: undefined }),
    (signal) => load({ cursor, limit: 50 }, signal),
    everyMs,
  );
  return (
    <Loaded query={query}>
      {({ items, next }) => (
        <>
          {items.length ? children(items) : empty}
          {(cursor || next) && (
            <nav class="row end" aria-label="Pages">
              {cursor && (
                <a class="button" href={url.linkWith({})}>
                  Newest
                </a>
              )}
              {next && (
                <a class="button" href={url.linkWith({ cursor: next, live: undefined })}>
                  Older
                </a>
              )}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}
