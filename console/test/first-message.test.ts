import assert from "node:assert/strict";
import { test } from "node:test";
import { seriousFindings } from "./rig/axe";
import { openBroker } from "./rig/broker";
import { launch, ready, watchedPage } from "./rig/browser";
import { eventually, password, startHub } from "./rig/hub";
import { longNumber } from "./rig/shop";

test("from an empty installation to a delivered message, by the console alone", async (t) => {
  const [hub, broker, browser] = await Promise.all([startHub(), openBroker("orders", "warehouse"), launch()]);
  t.after(() => hub.stop().then(() => Promise.all([broker.stop(), browser.close()])));
  const { page, complaints } = await watchedPage(browser, hub.url);
  const main = page.getByRole("main");
  const click = (name: string) => main.getByRole("button", { name, exact: true }).click();
  const field = (label: string) => main.getByLabel(label, { exact: true });
  const nextStep = async (name: string) => {
    await page.getByRole("link", { name: "Overview" }).click();
    await main.getByRole("link", { name }).click();
  };
  const create = async (name: string) => {
    await click("Create");
    await page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
  };
  const checkAccess = async () => {
    await ready(page);
    assert.deepEqual(await seriousFindings(page), []);
  };
  const { orders, warehouse } = broker.queues;
  await broker.publish(orders, `{"orderId": "SO-1", "customer": ${longNumber}}`);

  await page.goto(hub.setupLink);
  await checkAccess();
  await field("Name").fill("admin");
  await field("Password").fill(password);
  await click("Save and log in");
  await page.getByText("From a queue to a delivered message").waitFor();
  await checkAccess();

  await nextStep("New information type");
  await field("Name").fill("order");
  await click("Add to Promoted");
  await field("Promoted name 1").fill("orderId");
  await field("Promoted value 1").fill(".orderId");
  await create("order");

  await nextStep("New data source");
  await field("Name").fill("shop");
  await field("Provider").selectOption("rabbitmq");
  await field("URL 1").fill(broker.url);
  await main.locator("summary", { hasText: "Management URL" }).click();
  await field("Management URL").fill(broker.managementUrl);
  await click("Test");
  await page.getByText("No check failed").waitFor();
  assert.deepEqual((await hub.get("/data-sources")).items, [], "a test saves nothing");
  await checkAccess();
  await create("shop");

  await nextStep("New subscription");
  await field("Name").fill("to-warehouse");
  await field("Information type").selectOption("order");
  await field("Map").fill("{id: .orderId, customer}");
  await field("Sample").fill(`{"orderId": "SAMPLE", "customer": ${longNumber}}`);
  await field("Preview").getByText(longNumber).waitFor();
  await field("Adapter").selectOption("bitween.bus.rabbitmq");
  await field("Data source").selectOption("shop");
  await field("Routing key").fill(warehouse);
  await create("to-warehouse");

  await nextStep("New bus gateway");
  await field("Read as").getByRole("option", { name: "order", selected: true }).waitFor({ state: "attached" });
  await page.getByRole("row", { name: orders }).getByRole("button", { name: "Add gateway" }).click();
  await page.getByText("It is paused, so that it drains nothing early").waitFor();
  await click("Add to Routes");
  await field("Subscription").selectOption("to-warehouse");
  assert.equal(await broker.depth(orders), 1);
  await click("Save and resume");

  assert.equal(
    await eventually("the delivery", () => broker.take(warehouse)),
    `{"customer":${longNumber},"id":"SO-1"}`,
  );
  await main.getByRole("link", { name: "Exchanges" }).click();
  await page.getByRole("row", { name: "to-warehouse" }).getByRole("link", { name: "SO-1" }).click();
  await field("Output").getByText(longNumber).waitFor();
  await field("Response").getByText("messageId").waitFor();
  assert.deepEqual(complaints, []);
});
