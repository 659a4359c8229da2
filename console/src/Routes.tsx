import type { ComponentType } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { AccountsPage } from "./access/AccountsPage";
import { AuditPage } from "./access/AuditPage";
import { ProfilePage } from "./access/ProfilePage";
import { TokensPage } from "./access/TokensPage";
import { AttentionPage, JobsPage, ParkedListPage, ScheduledPage } from "./exchanges/attention";
import { ExchangePage } from "./exchanges/ExchangePage";
import { ExchangesPage } from "./exchanges/ExchangesPage";
import { JobPage } from "./exchanges/JobPage";
import { ParkedPage } from "./exchanges/ParkedPage";
import { NodesPage } from "./overview/NodesPage";
import { OverviewPage } from "./overview/OverviewPage";
import { kinds } from "./resources/kinds";
import { ResourceList } from "./resources/ResourceList";
import { NewResource, ResourcePage } from "./resources/ResourcePage";
import { useUrl } from "./state/url";
import { messageOf } from "./ui/format";
import { Card, Empty, Page } from "./ui/layout";

/** By the first part of the path: the section's page, and the page of one of its items. */
const sections = new Map<string, [ComponentType, ComponentType<{ id: string }>?]>([
  ["", [OverviewPage]],
  ["exchanges", [ExchangesPage, ExchangePage]],
  ["attention", [AttentionPage]],
  ["scheduled", [ScheduledPage]],
  ["parked", [ParkedListPage, ParkedPage]],
  ["jobs", [JobsPage, JobPage]],
  ["nodes", [NodesPage]],
  ["accounts", [AccountsPage]],
  ["tokens", [TokensPage]],
  ["audit", [AuditPage]],
  ["me", [ProfilePage]],
]);

export function Routes() {
  const [, section = "", item] = useUrl().path.split("/");
  const crash: unknown = useErrorBoundary((error) => console.error(error))[0];
  if (crash) return <DeadEnd title="This page failed" why={`${messageOf(crash)}. Reload it to try again.`} />;

  const kind = kinds.find(({ path }) => path === (section === "new" ? item : section));
  if (kind && section === "new") return <NewResource kind={kind} />;
  if (kind) return item ? <ResourcePage kind={kind} name={item} /> : <ResourceList kind={kind} />;
  const [List, Item] = sections.get(section) ?? [];
  if (item && Item) return <Item id={item} />;
  return !item && List ? <List /> : <DeadEnd title="No such page" why="Check the address, or search above." />;
}

const DeadEnd = ({ title, why }: { title: string; why: string }) => (
  <Page title={title}>
    <Card>
      <Empty
        title="There is nothing to show"
        actions={
          <a class="button" href="/">
            Go to the overview
          </a>
        }
      >
        {why}
      </Empty>
    </Card>
  </Page>
);
