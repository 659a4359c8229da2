import { useContext } from "preact/hooks";
import { send } from "./api/client";
import type { Role } from "./api/types";
import logo from "./logo.svg";
import { useOverview } from "./state/overview";
import { CurrentAccount, useMay } from "./state/session";
import { useUrl } from "./state/url";
import { ActionButton } from "./ui/buttons";
import { short } from "./ui/format";
import { Icon, type IconName } from "./ui/Icon";

interface ItemProps {
  label: string;
  href: string;
  icon: IconName;
  needs?: Role;
  /** Other sections that belong under it. */
  also?: string[];
  count?: number;
}

function Item({ label, href, icon, needs = "viewer", also = [], count }: ItemProps) {
  const section = `/${
    useUrl()
      .path.replace(/^\/new\//, "/")
      .split("/")[1]
  }`;
  if (!useMay(needs)) return null;
  return (
    <a href={href} aria-current={[href, ...also].includes(section) && "page"}>
      <Icon name={icon} />
      <span>{label}</span>
      {!!count && <span class="badge bad">{short(count)}</span>}
    </a>
  );
}

export function Navigation() {
  const logOut = () => send("post", "/auth/logout").then(() => location.assign("/"));
  return (
    <nav class="sidebar" aria-label="Main">
      <div class="brand">
        <img src={logo} alt="" />
        Bitween
      </div>
      <Item label="Overview" href="/" icon="overview" />
      <Item label="Exchanges" href="/exchanges" icon="exchanges" />
      <Item
        label="Attention"
        href="/attention"
        icon="attention"
        also={["/scheduled", "/parked", "/jobs"]}
        count={useOverview().data?.needsAttention}
      />
      <p>Configure</p>
      <Item label="Data sources" href="/data-sources" icon="source" />
      <Item label="Bus gateways" href="/bus-gateways" icon="gateway" />
      <Item label="API gateways" href="/api-gateways" icon="globe" />
      <Item label="Subscriptions" href="/subscriptions" icon="subscription" />
      <Item label="Information types" href="/information-types" icon="document" />
      <Item label="Retry policies" href="/retry-policies" icon="retry" />
      <Item label="Partners" href="/partners" icon="person" />
      <p>System</p>
      <Item label="Nodes" href="/nodes" icon="nodes" />
      <Item label="Accounts" href="/accounts" icon="person" needs="administrator" />
      <Item label="API tokens" href="/tokens" icon="lock" needs="administrator" />
      <Item label="Audit trail" href="/audit" icon="list" />
      <div class="me">
        <Item label={useContext(CurrentAccount).name} href="/me" icon="person" />
        <ActionButton label="Log out" needs="viewer" run={logOut} />
      </div>
    </nav>
  );
}
