import assert from "node:assert/strict";
import { test } from "node:test";
import { reapply } from "../src/form/tree";
import { logIn, ready, watchedPage } from "./rig/browser";
import { password, serve } from "./rig/hub";
import { longNumber } from "./rig/shop";
import { sharedShop } from "./rig/suite";

const { page, browser, shop, field, click, expectRefusal } = await sharedShop();
const { hub } = shop;

async function save() {
  await click("Save");
  await page.getByText(/^Saved /).waitFor();
}

test("an edit changes nothing else: long numbers and secrets stay", async () => {
  const before = await hub.call("GET", "/export");
  await page.goto("/partners/acme");
  await page.getByText("From the file").waitFor();
  await field("Properties value 1").fill(`${longNumber}4`);
  await save();
  await page.goto("/information-types/order");
  await field("Promoted value 1").fill(".country // null");
  await save();
  await page.goto("/subscriptions/to-carrier");
  assert.equal(await field("Bearer token").inputValue(), "***");
  await field("Filter").fill(".express != false");
  await save();
  const after = await hub.call("GET", "/export");
  assert.equal(
    after.replace(`${longNumber}4`, longNumber).replace(" // null", "").replace("!= false", "== true"),
    before,
  );

  await page.goto("/data-sources/shop/settings");
  await field("Dedupe window").fill("7d");
  await save();
  await click("Test");
  await page.getByText("No check failed").waitFor();
});

test("a problem is shown at its field", async () => {
  await page.goto("/bus-gateways/orders-in");
  await field("When").fill(".country ==");
  await click("Save");
  await page.locator("[aria-invalid=true]").waitFor();
  assert.equal(await field("When").getAttribute("aria-invalid"), "true");
  expectRefusal(422);
  await click("Discard changes");
  assert.equal(await field("When").inputValue(), `.country != "US"`);
});

test("two people who edit one resource do not overwrite each other", async () => {
  await page.goto("/subscriptions/record-label");
  await field("Order by").fill(".label");
  await hub.call("PUT", "/subscriptions/record-label", JSON.stringify({ informationType: "order", concurrency: 3 }));
  await click("Save");
  await page.getByText("someone else has changed Concurrency").waitFor();
  expectRefusal(412);
  await click("Put my changes on theirs");
  await save();
  assert.deepEqual(await hub.get("/subscriptions/record-label"), {
    name: "record-label",
    informationType: "order",
    orderBy: ".label",
    concurrency: 3,
  });
});

test("changes within one group are merged field by field", () => {
  const settings = (fields: object) => ({ delivery: { settings: { url: "a", timeout: "1s", ...fields } } });
  const merged = reapply(settings({}), settings({ url: "b" }), settings({ method: "PUT" }));
  assert.deepEqual(merged, settings({ url: "b", method: "PUT" }));
});

test("a resource that is deleted during an edit can be created again", async () => {
  await hub.call("PUT", "/partners/passing", "{}");
  await page.goto("/partners/passing");
  await page.getByRole("button", { name: "Save", exact: true }).waitFor();
  await hub.call("DELETE", "/partners/passing");
  await click("Save");
  await page.getByText("someone else has deleted it").waitFor();
  expectRefusal(412, 404);
  await click("Create");
  await page.getByText("Saved passing").waitFor();
});

test("a provider that the console has never heard of gets a form", async () => {
  await page.route(
    "**/api/v1/settings",
    async (route) => {
      const json = await (await route.fetch()).json();
      const sasl = { name: "sasl", type: "group", doc: "", fields: [{ name: "rounds", type: "integer", doc: "" }] };
      json.providers.future = {
        settings: [{ name: "brokers", type: "text", shape: "list", required: true, doc: "" }, sasl],
      };
      await route.fulfill({ json });
    },
    { times: 1 },
  );
  await page.goto("/new/data-sources");
  await field("Provider").selectOption("future");
  await field("Brokers 1").fill("one:9092");
  await click("Set up SASL");
  await field("Rounds").fill("4096");
  await field("As JSON").check();
  assert.deepEqual(JSON.parse(await field("Resource as JSON").innerText()).settings, {
    brokers: ["one:9092"],
    sasl: { rounds: 4096 },
  });
  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("link", { name: "Overview" }).click();
});

test("each role is offered only what it may do", async () => {
  for (const [role, offered] of [
    ["viewer", []],
    ["operator", ["Pause"]],
  ] as const) {
    await page.goto("/accounts");
    await click("New account");
    await field("Name").fill(role);
    await field("Role").selectOption(role);
    await field("Password").fill(password);
    await click("Save");
    await page.getByRole("cell", { name: role, exact: true }).waitFor();

    const other = await watchedPage(browser, hub.url);
    await logIn(other.page, role, password, "/subscriptions/to-carrier");
    await ready(other.page);
    assert.deepEqual(await other.page.getByRole("main").getByRole("button").allTextContents(), offered);
    assert.ok(await other.page.getByLabel("Filter", { exact: true }).isDisabled());
    assert.equal(await other.page.getByRole("link", { name: "Accounts" }).count(), 0);
    await other.page.getByRole("link", { name: "Audit trail" }).click();
    await other.page.getByRole("button", { name: "Show change" }).first().click();
    await other.page.locator("dialog ins").getByText(role).waitFor();
    assert.deepEqual(other.complaints, []);
    await other.page.close();
  }
});

test("a token is shown once, and works", async () => {
  await page.goto("/tokens");
  await click("New token");
  await field("Name").fill("reports");
  await click("Create");
  const token = await page.locator("dialog code").innerText();
  assert.match(await hub.call("GET", "/nodes", undefined, { Authorization: `Bearer ${token}` }), /hub-1/);
});

test("a receive is tested before it is saved, and one that cannot poll is not shown as running", async (t) => {
  const notADatabase = await serve(() => {});
  t.after(notADatabase.stop);
  const settings = { url: notADatabase.url.replace("http://", "postgres://crm@") + "/crm" };
  await hub.call("PUT", "/data-sources/crm", JSON.stringify({ provider: "postgres", settings }));
  await page.goto("/new/subscriptions?informationType=order&poll=crm&table=orders");
  await field("Cursor").fill("id");
  await field("Name").fill("poll-orders");
  await click("Test");
  await page.getByText("A check failed").waitFor();
  await click("Create");
  await page.getByText("It cannot poll crm").waitFor();
  assert.equal(await page.getByRole("main").locator(".badge").innerText(), "Failing");
  assert.equal((await hub.get("/subscriptions/poll-orders")).receive.query, "SELECT * FROM orders");
});
