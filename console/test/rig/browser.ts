import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";

export const laptop = { width: 1366, height: 850 };
export const narrow = { width: 390, height: 800 };

export function launch(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, "chromium"));
  const executablePath = process.env.BITWEEN_TEST_BROWSER ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("There is no chromium on PATH. Install it, or set BITWEEN_TEST_BROWSER.");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args });
}

/** A page that collects what must never happen: errors, policy violations and requests to elsewhere. */
export async function watchedPage(browser: Browser, baseURL: string): Promise<{ page: Page; complaints: string[] }> {
  const page = await (await browser.newContext({ baseURL, viewport: laptop, locale: "en-GB" })).newPage();
  const complaints: string[] = [];
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("request", (request) => request.url().startsWith(baseURL) || complaints.push(`loaded ${request.url()}`));
  // Chromium reports each violation of the content security policy as an error here.
  page.on("console", (message) => message.type() === "error" && complaints.push(`${page.url()}: ${message.text()}`));
  return { page, complaints };
}

export async function logIn(page: Page, name: string, password: string, path = "/") {
  await page.goto(path);
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Log in", exact: true }).click();
  await page.getByRole("search").waitFor();
}

/** Waits until nothing on the page is loading, and gives the milliseconds since its navigation began. */
export async function ready(page: Page): Promise<number> {
  const isReady = () =>
    document.querySelector("h1") && !document.querySelector("[aria-busy=true]") && performance.now();
  return Number(await (await page.waitForFunction(isReady)).jsonValue());
}
