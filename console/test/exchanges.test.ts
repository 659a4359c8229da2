import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { decode } from "../src/payload/decode";
import { gzipSync } from "node:zlib";
import { seriousFindings } from "./rig/axe";
import { eventually } from "./rig/hub";
import { longNumber, order } from "./rig/shop";
import { sharedShop } from "./rig/suite";

const { page, shop, field, click } = await sharedShop();
const succeeded = () => page.locator(".page-head").getByText("Succeeded").waitFor();

async function openFailure(orderId: string) {
  await page.keyboard.press("/");
  await page.keyboard.type(orderId);
  await page.keyboard.press("Enter");
  await page.waitForURL(`/exchanges?q=${orderId}`);
  await page.getByRole("row", { name: "Rejected" }).getByRole("link", { name: orderId }).click();
}

test("a failure is found by its order number and retried", async () => {
  await openFailure("SO-1017");
  await field("Response").getByText("cannot ship to XX").waitFor();
  shop.carrier.refuses = ["YY"];
  await click("Retry");
  await succeeded();
  assert.equal(shop.carrier.received.at(-1), `{"country":"XX","reference":"SO-1017"}`);
  assert.match(await page.locator(".journey [aria-current=page]").innerText(), /to-carrier\s+attempt 2/);
});

test("a failure is edited and retried", async () => {
  await shop.place(order(3000, "YY"));
  await eventually("the failure", () => shop.count("needsAttention=true"));
  await page.getByRole("link", { name: "Overview" }).click();
  await openFailure("SO-3000");
  await click("Edit and retry");
  await field("Edited input").fill(order(3000, "Österreich"));
  assert.deepEqual(await seriousFindings(page), []);
  await click("Retry with this input");
  await succeeded();
  assert.equal(shop.carrier.received.at(-1), `{"country":"Österreich","reference":"SO-3000"}`);
});

test("a bulk retry is counted, tried on a few, then finished", async () => {
  for (let i = 1; i <= 7; i++) await shop.place(order(3000 + 3 * i, "YY"));
  await eventually("the failures", async () => (await shop.count("needsAttention=true")) === 7);
  shop.carrier.refuses = [];
  await page.goto("/attention");
  await click("Retry all…");
  await page.getByText("Retry 7 exchanges?").waitFor();
  await field("Try 5 first, then decide").check();
  await click("Retry 5");
  await page.getByText("5 of 7").waitFor();
  assert.equal(await shop.count("needsAttention=true"), 2);
  await click("Do the rest");
  await click("Do the rest");
  await page.getByText("7 of 7").waitFor();
  assert.equal(await shop.count("needsAttention=true"), 0);
});

test("the live tail shows a parked message that is sent on", async () => {
  const tail = await page.context().newPage();
  await tail.goto("/exchanges?live=true&kind=document&property=country:BE");
  await tail.getByText("No exchange matches").waitFor();
  await page.goto("/parked");
  await page.getByRole("link", { name: "Key conflict" }).click();
  await click("Send on");
  await click("Send");
  await tail.getByRole("link", { name: "SO-1000" }).waitFor();
  await tail.close();
  assert.deepEqual((await shop.hub.get("/parked")).items, []);
});

test("a payload is shown as text, and downloads byte for byte", async () => {
  const markup = `<b id="marked-up">Größe</b>`;
  for (const [body, shown] of [
    [Buffer.from(markup), markup],
    [gzipSync(`{"n":${longNumber},"n":1.10}`), `{\n  "n": ${longNumber},\n  "n": 1.10\n}`],
    [Buffer.from(`\ufeff${markup}`, "utf16le"), markup],
    [Buffer.from(markup, "latin1"), markup],
    [Buffer.from([0, 1, 2, 0xff, 65]), `0000  ${"00 01 02 ff 41".padEnd(23)}  ....A`],
    [gzipSync("€ 12\n".repeat(2_000_000)), "€ 12\n".repeat(18_724) + "€ "],
  ] as const) {
    const { id } = JSON.parse(await shop.hub.call("POST", "/bus/scan", body, { "Content-Type": "text/html" }));
    await page.goto(`/exchanges/${id}`);
    assert.ok((await field("Input").textContent()) === shown, `shown as ${shown.slice(0, 40)}`);
    const [download] = await Promise.all([page.waitForEvent("download"), field("Download Input").click()]);
    assert.deepEqual(await readFile(await download.path()), body);
  }
  await page.getByText("This is only the start").waitFor();
});

test("an input is read in the character set of its information type, and a guess is marked", async () => {
  const read = (charset?: string) =>
    decode(new Blob([Uint8Array.of(0xa3, 0xf3, 0x64, 0x9f)]).stream(), { size: 4, charset }, 10);
  assert.deepEqual([(await read("windows-1250")).text, (await read("windows-1250")).guessed], ["Łódź", false]);
  assert.equal((await read()).guessed, true);
});
