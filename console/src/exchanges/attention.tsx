import type { ComponentChildren } from "preact";
import { api } from "../api/client";
import type { Exchange, Job, Parked, Schemas } from "../api/types";
import { Badge } from "../ui/Badge";
import { ActionButton } from "../ui/buttons";
import { size, words } from "../ui/format";
import { Card, Empty, Page, Tabs } from "../ui/layout";
import { Paged, Table, type Column } from "../ui/Table";
import { Time } from "../ui/Time";
import { CancelButton, DismissButton, retry } from "./actions";
import { BulkButton, scopeOf } from "./BulkButton";
import { entryOf, labelOf } from "./describe";
import { ExchangeTable } from "./ExchangeTable";
import { Progress, titleOf } from "./JobPage";

type Concern = Schemas["Concern"];

const tabs: [string, string][] = [
  ["Needs attention", "/attention"],
  ["Scheduled retries", "/scheduled"],
  ["Parked messages", "/parked"],
  ["Bulk jobs", "/jobs"],
];

function Section({
  children,
  ...page
}: {
  title: string;
  about: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <Page {...page}>
      <Tabs label="Lists" tabs={tabs} current={page.title} />
      <Card>{children}</Card>
    </Page>
  );
}

const concernColumns: Column<Concern>[] = [
  {
    title: "Document",
    cell: ({ id, exchange, parked }) => (
      <a class="name" href={`/${exchange ? "exchanges" : "parked"}/${id}`}>
        {exchange ? labelOf(exchange) : parked && words(parked.reason)}
      </a>
    ),
  },
  { title: "Status", cell: ({ exchange }) => <Badge state={exchange?.status ?? "parked"} /> },
  {
    title: "At",
    cell: ({ exchange, parked }) => exchange?.subscription ?? [exchange, parked].map((one) => one && entryOf(one)),
  },
  {
    title: "Why",
    look: "wide",
    cell: ({ exchange, parked }) => (
      <span class="clamp">{exchange?.error ?? parked?.detail ?? "No route or filter matched it."}</span>
    ),
  },
  { title: "Time", look: "number", cell: ({ exchange, parked }) => <Time at={(exchange ?? parked)?.createdAt} /> },
];

/** One that was dealt with while the page was read has no details. */
export function ConcernTable({ rows, more = [] }: { rows: Concern[]; more?: Column<Concern>[] }) {
  return (
    <Table
      rows={rows.filter((one) => one.exchange ?? one.parked)}
      columns={[...concernColumns, ...more]}
      keyOf={({ id }) => id}
    />
  );
}

export function AttentionPage() {
  const search = () => ({ needsAttention: true });
  const act: Column<Concern> = {
    title: "Actions",
    look: "actions",
    cell: ({ id, exchange }) => (
      <>
        {exchange && (
          <ActionButton label="Retry" needs="operator" done={`Retrying ${labelOf(exchange)}.`} run={() => retry(id)} />
        )}
        <DismissButton id={id} />
      </>
    ),
  };
  const actions = (
    <>
      <a class="button" href="/exchanges?needsAttention=true">
        Filter
      </a>
      <BulkButton action="dismiss" search={search} />
      <BulkButton action="retry" search={search} />
    </>
  );
  // It does not poll: rows must not move under a pointer that is about to retry one.
  return (
    <Section
      title="Needs attention"
      about="Each stays here until it is retried, sent on or dismissed."
      actions={actions}
    >
      <Paged
        load={(query, signal) => api.get("/attention", { query, signal })}
        empty={
          <Empty title="Nothing needs attention">
            Deliveries that run out of retries, invalid documents and parked messages appear here.
          </Empty>
        }
      >
        {(rows) => <ConcernTable rows={rows} more={[act]} />}
      </Paged>
    </Section>
  );
}

export function ScheduledPage() {
  const act: Column<Exchange> = {
    title: "Actions",
    look: "actions",
    cell: (one) => (
      <>
        <ActionButton label="Retry now" needs="operator" done={`Retrying ${labelOf(one)}.`} run={() => retry(one.id)} />
        <CancelButton id={one.id} />
      </>
    ),
  };
  return (
    <Section
      title="Scheduled retries"
      about="Deliveries that failed and will be tried again by themselves."
      actions={<BulkButton action="retry" search={() => ({ scheduled: true })} />}
    >
      <Paged
        load={(paging, signal) => api.get("/exchanges", { query: { ...paging, scheduled: true }, signal })}
        empty={
          <Empty title="No retry is scheduled">
            A subscription's <a href="/retry-policies">retry policy</a> decides when a failure is tried again.
          </Empty>
        }
      >
        {(rows) => <ExchangeTable rows={rows} more={[act]} />}
      </Paged>
    </Section>
  );
}

const parkedColumns: Column<Parked>[] = [
  {
    title: "Reason",
    cell: (one) => (
      <a class="name" href={`/parked/${one.id}`}>
        {words(one.reason)}
      </a>
    ),
  },
  { title: "From", cell: entryOf },
  { title: "Detail", look: "wide", cell: (one) => <span class="clamp">{one.detail}</span> },
  { title: "Size", look: "number", cell: (one) => size(one.input.size) },
  { title: "Time", look: "number", cell: (one) => <Time at={one.createdAt} /> },
];

export function ParkedListPage() {
  return (
    <Section title="Parked messages" about="Acknowledged and kept, but not made into documents.">
      <Paged
        load={(query, signal) => api.get("/parked", { query, signal })}
        empty={
          <Empty title="Nothing is parked">
            A message is parked if it is too large, may be a duplicate, or has no gateway.
          </Empty>
        }
      >
        {(rows) => <Table rows={rows} columns={parkedColumns} keyOf={({ id }) => id} />}
      </Paged>
    </Section>
  );
}

const jobColumns: Column<Job>[] = [
  {
    title: "Job",
    cell: (job) => (
      <a class="name" href={`/jobs/${job.id}`}>
        {titleOf(job)}
      </a>
    ),
  },
  { title: "State", cell: (job) => <Badge state={job.state} /> },
  { title: "Filters", cell: scopeOf },
  { title: "Progress", look: "wide", cell: (job) => <Progress job={job} /> },
  { title: "Time", look: "number", cell: (job) => <Time at={job.createdAt} /> },
];

export function JobsPage() {
  return (
    <Section title="Bulk jobs" about="Retries, replays and dismissals of many exchanges at once.">
      <Paged
        everyMs={2000}
        load={(query, signal) => api.get("/jobs", { query, signal })}
        empty={
          <Empty title="No bulk job yet">
            Filter the <a href="/exchanges">exchanges</a>, then choose Retry all. You see the count before anything
            happens.
          </Empty>
        }
      >
        {(rows) => <Table rows={rows} columns={jobColumns} keyOf={({ id }) => id} />}
      </Paged>
    </Section>
  );
}
