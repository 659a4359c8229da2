import type { Page } from "playwright-core";

const kinds = [
  "data-sources",
  "bus-gateways",
  "api-gateways",
  "subscriptions",
  "information-types",
  "retry-policies",
  "partners",
];

/** Lists every page that a logged-in administrator can open, with the hub's own first item of each sort. */
export async function everyPage(page: Page): Promise<string[]> {
  const first = async (path: string) => (await (await page.request.get(`/api/v1${path}`)).json()).items?.[0];
  const paths = [
    "/",
    "/?range=7d",
    "/exchanges",
    "/exchanges?status=failed",
    "/attention",
    "/scheduled",
    "/parked",
    "/jobs",
  ];
  const exchange = (await first("/exchanges?needsAttention=true&limit=1")) ?? (await first("/exchanges?limit=1"));
  if (exchange) {
    const value = [Object.values(exchange.properties ?? {}).at(-1) ?? exchange.id].flat()[0];
    paths.push(`/exchanges?q=${encodeURIComponent(value)}`, `/exchanges/${exchange.id}`);
  }
  for (const list of ["/parked", "/jobs", ...kinds.map((kind) => `/${kind}`)]) {
    const item = await first(`${list}?limit=1`);
    const own = item && `${list}/${item.id ?? item.name}`;
    if (kinds.includes(list.slice(1))) paths.push(list, `/new${list}`);
    if (own) paths.push(own, ...(list === "/data-sources" ? [`${own}/discover`, `${own}/settings`] : []));
  }
  return [...paths, "/nodes", "/accounts", "/tokens", "/audit", "/me"];
}
