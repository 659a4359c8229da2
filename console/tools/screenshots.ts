// Photographs every page of a hub with traffic, at laptop and narrow widths. See docs/console.md.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { laptop, launch, logIn, narrow, ready, watchedPage } from "../test/rig/browser";
import { password } from "../test/rig/hub";
import { openShop, order } from "../test/rig/shop";
import { everyPage } from "../test/rig/tour";

const [directory, warmUpSeconds = "10"] = process.argv.slice(2);
if (!directory) {
  console.error("usage: npm run screenshots -- DIRECTORY [SECONDS OF TRAFFIC]");
  process.exit(2);
}

const [shop, browser] = await Promise.all([openShop(), launch()]);
let next = 2000;
const traffic = setInterval(() => {
  for (let due = 3 + 2 * Math.sin(Date.now() / 9000) + Math.random(); due > 1; due--)
    shop.place(order(++next, next % 150 ? undefined : "XX"));
}, 200);
try {
  await sleep(Number(warmUpSeconds) * 1000);
  const { page, complaints } = await watchedPage(browser, shop.hub.url);
  const photograph = async (name: string) => {
    for (const [width, size, colorScheme] of [
      ["laptop", laptop, "light"],
      ["narrow", narrow, "dark"],
    ] as const) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      await sleep(150);
      await page.screenshot({ path: join(directory, `${width}-${name}.png`), fullPage: true });
    }
  };
  await page.goto("/");
  await photograph("login");
  await logIn(page, "admin", password);
  for (const [i, path] of (await everyPage(page)).entries()) {
    await page.goto(path);
    await ready(page);
    await photograph(String(i).padStart(2, "0") + path.replace(/\W+/g, "-"));
  }
  complaints.forEach((complaint) => console.error(complaint));
} finally {
  clearInterval(traffic);
  await browser.close();
  await shop.stop();
}
