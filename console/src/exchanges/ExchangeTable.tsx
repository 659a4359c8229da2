import type { Exchange } from "../api/types";
import { Badge } from "../ui/Badge";
import { duration } from "../ui/format";
import { Table, type Column } from "../ui/Table";
import { Ago, Time } from "../ui/Time";
import { entryOf, labelOf, propertiesOf } from "./describe";

export function Outcome({ exchange }: { exchange: Exchange }) {
  const { error, waitsFor, dueAt, finishedAt, createdAt, attempt = 1 } = exchange;
  if (error)
    return (
      <span class="clamp" title={error}>
        {error}
      </span>
    );
  if (waitsFor) return <span class="muted">Behind an earlier delivery of its order key</span>;
  if (dueAt)
    return (
      <span class="muted">
        Due <Ago at={dueAt} />
      </span>
    );
  if (finishedAt)
    return (
      <span class="muted">
        {attempt === 1 && `In ${duration(Math.max(0, Date.parse(finishedAt) - Date.parse(createdAt)))}`}
      </span>
    );
  return (
    <span class="muted clamp">
      {propertiesOf(exchange)
        .map(([name, value]) => `${name}: ${value}`)
        .slice(0, 4)
        .join(" · ")}
    </span>
  );
}

const columns: Column<Exchange>[] = [
  {
    title: "Document",
    cell: (one) => (
      <>
        <a class="name" href={`/exchanges/${one.id}`}>
          {labelOf(one)}
        </a>{" "}
        <span class="muted">{one.informationType}</span>
      </>
    ),
  },
  { title: "Status", cell: (one) => <Badge state={one.status} /> },
  {
    title: "Step",
    cell: (one) => (
      <>
        <span class="muted">{one.subscription ? "→" : "from"}</span> {one.subscription ?? entryOf(one)}{" "}
        {(one.attempt ?? 1) > 1 && <span class="tag">attempt {one.attempt}</span>}
      </>
    ),
  },
  { title: "Detail", look: "wide", cell: (one) => <Outcome exchange={one} /> },
  { title: "Time", look: "number", cell: (one) => <Time at={one.createdAt} /> },
];

export function ExchangeTable({ rows, more = [] }: { rows: Exchange[]; more?: Column<Exchange>[] }) {
  return <Table rows={rows} columns={[...columns, ...more]} keyOf={(one) => one.id} />;
}
