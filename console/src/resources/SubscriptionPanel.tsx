import { api } from "../api/client";
import type { Resource } from "../api/resources";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { href } from "../state/url";
import { ActionButton } from "../ui/buttons";
import { capital, count, rate } from "../ui/format";
import { Notice, Stat } from "../ui/layout";
import { linkTo } from "./links";
import { pollOf } from "./live";

/** It tells of rows that are not taken, which no count here would show. */
function PollAdvice({ dataSource: name, gateway }: { dataSource: string; gateway: string }) {
  const query = useQuery(name, (signal) => api.get("/data-sources/{name}/status", { path: { name }, signal }), 5000);
  const advice = query.data?.endpoints?.find((one) => one.gateway === gateway)?.advice;
  return advice ? <Notice tone="warn">{capital(advice)}</Notice> : null;
}

export function SubscriptionPanel({ subscription: { name, filter } }: { subscription: Resource }) {
  const overview = useOverview().data;
  const live = overview?.subscriptions.find((one) => one.name === name);
  const status = useQuery(
    name,
    (signal) => api.get("/subscriptions/{name}/status", { path: { name }, signal }),
    5000,
  ).data;
  const poll = pollOf(overview, name);
  const isReached =
    !!filter ||
    overview?.gateways.some((one) => one.subscriptions.includes(name)) ||
    overview?.subscriptions.some((one) => one.next === name);
  const search = (filters: Record<string, string>) => href("/exchanges", { subscription: name, ...filters });
  return (
    <>
      <div class="stats">
        <Stat label="Delivered" value={rate(live?.rate ?? 0)} href={search({ status: "succeeded" })} />
        <Stat label="Failing" value={rate(live?.failureRate ?? 0)} alarming={!!live?.failureRate} />
        <Stat
          label={status?.waiting ? `Pending, ${count(status.waiting)} behind others` : "Pending"}
          value={count(live?.pending ?? 0)}
          href={search({ status: "pending" })}
        />
        <Stat
          label="Needs attention"
          value={status ? count(status.needsAttention) : "…"}
          alarming={!!status?.needsAttention}
          href={search({ needsAttention: "true" })}
        />
      </div>
      {poll && (
        <div class="row">
          <ActionButton
            label="Poll now"
            needs="operator"
            done="It is polling."
            run={() => api.post("/subscriptions/{name}/run", { path: { name } })}
          />
          <span class="muted">It reads {linkTo("data-sources", poll.dataSource)}.</span>
        </div>
      )}
      {poll?.dataSource && <PollAdvice dataSource={poll.dataSource} gateway={poll.name} />}
      {live && !isReached && (
        <Notice>
          Nothing leads here yet. Add a route on a <a href="/bus-gateways">gateway</a>, or give it a filter.
        </Notice>
      )}
    </>
  );
}
