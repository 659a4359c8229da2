import type { ComponentChildren } from "preact";
import { hasStatus } from "../api/client";
import { refresh, type Query } from "../state/query";
import { messageOf } from "./format";
import { Notice } from "./layout";

export const Loading = () => (
  <div class="loading" role="status" aria-busy="true">
    Loading…
  </div>
);

export const Failure = ({ error }: { error: unknown }) =>
  error ? <Notice tone="bad">{messageOf(error)}</Notice> : null;

export function Loaded<T>({
  query: { data, error },
  children,
}: {
  query: Query<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (data === undefined && !error) return <Loading />;
  return (
    <>
      {!!error && (
        <Notice
          tone="bad"
          actions={
            <button type="button" onClick={refresh}>
              Try again
            </button>
          }
        >
          {messageOf(error)}
          {hasStatus(error, 404) && <p>Check the address. It may also have been deleted.</p>}
          {data !== undefined && <p>What is shown may be out of date.</p>}
        </Notice>
      )}
      {data !== undefined && children(data)}
    </>
  );
}
