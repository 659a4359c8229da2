import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { launch, logIn, watchedPage } from "./browser";
import { password } from "./hub";
import { openShop } from "./shop";

/** One shop and one administrator's page for a file's tests, each of which fails on a complaint by the browser. */
export async function sharedShop() {
  const [shop, browser] = await Promise.all([openShop(), launch()]);
  after(() => Promise.all([shop.stop(), browser.close()]));
  const { page, complaints } = await watchedPage(browser, shop.hub.url);
  afterEach(() => assert.deepEqual(complaints.splice(0), []));
  await logIn(page, "admin", password);
  return {
    shop,
    browser,
    page,
    field: (label: string) => page.getByLabel(label, { exact: true }),
    click: (name: string) => page.getByRole("button", { name, exact: true }).last().click(),
    /** Chromium reports every refusal as an error, also one that a test is after. */
    expectRefusal(...statuses: number[]) {
      assert.match(
        complaints.splice(0).join("\n"),
        new RegExp(`^${statuses.map((status) => `.*status of ${status}.*`).join("\n")}$`),
      );
    },
  };
}
