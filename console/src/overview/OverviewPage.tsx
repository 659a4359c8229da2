import { api } from "../api/client";
import type { Overview } from "../api/types";
import { ConcernTable } from "../exchanges/attention";
import { useOverview } from "../state/overview";
import { useQuery } from "../state/query";
import { count, duration, rate } from "../ui/format";
import { Card, Notice, Page, Stat } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Charts } from "./Charts";
import { FirstSteps } from "./FirstSteps";
import { FlowMap } from "./FlowMap";
import { graphOf, isTroubled } from "./graph";

const mostListed = 5;

export function OverviewPage() {
  return (
    <Page title="Overview">
      <Loaded query={useOverview()}>
        {(overview) => (
          <>
            {!(overview.gateways.length && overview.subscriptions.length) && <FirstSteps overview={overview} />}
            {overview.gateways.length + overview.subscriptions.length > 0 && (
              <>
                <Totals overview={overview} />
                <Outages overview={overview} />
                <FlowMap overview={overview} />
                <Charts />
              </>
            )}
            {overview.needsAttention > 0 && <LatestConcerns />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Totals({ overview: { gateways, subscriptions, pending, needsAttention } }: { overview: Overview }) {
  const total = (rates: number[]) => rates.reduce((sum, one) => sum + one, 0);
  const failing = total(subscriptions.map((one) => one.failureRate));
  const oldest = Math.max(
    0,
    ...subscriptions.map(({ oldestPendingAt }) => (oldestPendingAt ? Date.now() - Date.parse(oldestPendingAt) : 0)),
  );
  return (
    <div class="stats">
      <Stat
        label="Coming in"
        value={rate(total(gateways.map((one) => one.rate)))}
        href="/exchanges?kind=document&live=true"
      />
      <Stat
        label="Delivered"
        value={rate(total(subscriptions.map((one) => one.rate)))}
        href="/exchanges?status=succeeded&live=true"
      />
      <Stat label="Failing" value={rate(failing)} alarming={failing > 0} />
      <Stat
        label={oldest > 5000 ? `Pending, oldest ${duration(oldest).replace(" ", "\u00a0")}` : "Pending"}
        value={count(pending)}
        href="/exchanges?status=pending"
      />
      <Stat label="Needs attention" value={count(needsAttention)} alarming={needsAttention > 0} href="/attention" />
    </div>
  );
}

function Outages({ overview }: { overview: Overview }) {
  const down = graphOf(overview).nodes.filter((node) => isTroubled(node) && node.error);
  if (!down.length) return null;
  return (
    <Notice tone="warn">
      {down.slice(0, mostListed).map((node) => (
        <p key={node.id} class="clamp">
          <a href={node.href}>{node.name}</a> ({node.detail}): {node.error}
        </p>
      ))}
      {down.length > mostListed && <a href="/?trouble=true">And {count(down.length - mostListed)} more</a>}
    </Notice>
  );
}

function LatestConcerns() {
  const query = useQuery("latest", (signal) => api.get("/attention", { query: { limit: mostListed }, signal }), 5000);
  return (
    <Card title="Latest to need attention" actions={<a href="/attention">See all</a>}>
      <Loaded query={query}>{({ items }) => <ConcernTable rows={items} />}</Loaded>
    </Card>
  );
}
