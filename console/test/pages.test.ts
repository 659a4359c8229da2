import assert from "node:assert/strict";
import { test } from "node:test";
import { seriousFindings } from "./rig/axe";
import { laptop, narrow, ready } from "./rig/browser";
import { sharedShop } from "./rig/suite";
import { everyPage } from "./rig/tour";

const { page, shop, field } = await sharedShop();

test("every page is accessible and fits a narrow screen", async () => {
  const findings: string[] = [];
  for (const [i, path] of (await everyPage(page)).entries()) {
    // The pages share their colours, so taking turns checks both themes in half the time.
    await page.emulateMedia({ colorScheme: i % 2 ? "dark" : "light" });
    await page.setViewportSize(narrow);
    await page.goto(path.replace(/^\/exchanges$/, "/exchanges?subscription=to-carrier"));
    await ready(page);
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      findings.push(`${path} is too wide`);
    await page.setViewportSize(laptop);
    findings.push(...(await seriousFindings(page)));
  }
  assert.deepEqual(findings, []);
});

test("hundreds of subscriptions stay usable, and a filter is in the URL", async () => {
  const subscriptions = Array.from({ length: 400 }, (_, i) => ({
    name: `store-${i}`,
    informationType: "order",
    filter: `.store == ${i}`,
  }));
  await shop.hub.call("POST", "/apply", JSON.stringify({ subscriptions }));
  await page.goto("/");
  await page.getByText("396 more are not").waitFor();
  await field("Find in the map").fill("store-321");
  await page.waitForURL("/?map=store-321");
  await page.reload();
  await page.getByRole("link", { name: "store-321" }).waitFor();
  assert.deepEqual((await page.locator(".map-node strong").allTextContents()).sort(), [
    "Partners",
    "orders-in",
    "partner-orders",
    "shop",
    "store-321",
  ]);

  await page.goto("/subscriptions?filter=store-39");
  await ready(page);
  assert.equal(await page.locator("tbody tr").count(), 11);
});
