import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";
import { launch, watchedPage } from "./rig/browser";
import { serve, startHub } from "./rig/hub";
import { client, startProvider } from "./rig/provider";

// The hub and the provider each need the other's address to start.
const { url, stop: freePort } = await serve(() => {});
const provider = await startProvider(`${url}/auth/oidc/callback`, {
  listed: { email: "Listed@example.com", email_verified: true },
  unverified: { email: "waiting@example.com", email_verified: false },
  mapped: { email: "mapped@example.com", email_verified: true, groups: ["staff", "on-call"] },
});
const browser = await launch();
freePort();
const hub = await startHub(undefined, {
  BITWEEN_LISTEN: new URL(url).host,
  BITWEEN_PUBLIC_URL: url,
  BITWEEN_OIDC_ISSUER: provider.issuer,
  BITWEEN_OIDC_CLIENT_ID: client.id,
  BITWEEN_OIDC_CLIENT_SECRET: client.secret,
  BITWEEN_OIDC_SCOPES: "groups",
  BITWEEN_OIDC_ROLES: "staff=viewer;on-call=operator",
});
after(() => Promise.all([hub.stop(), browser.close(), provider.stop()]));
for (const name of ["listed@example.com", "waiting@example.com"]) {
  await hub.call("PUT", `/accounts/${name}`, JSON.stringify({ role: "administrator" }));
}

async function signOn(t: TestContext, who: string) {
  const { page, complaints } = await watchedPage(browser, url);
  const isUnexpected = (complaint: string) => !complaint.startsWith(`loaded ${provider.issuer}/`);
  t.after(() => assert.deepEqual(complaints.filter(isUnexpected), []));
  await page.goto("/exchanges?q=SO-1");
  await page.getByRole("link", { name: "Log in with single sign-on" }).click();
  await page.getByLabel("Who").fill(who);
  await page.getByRole("button", { name: "Continue" }).click();
  return page;
}

for (const [who, role] of [
  ["listed", "administrator"],
  ["mapped", "operator"],
]) {
  test(`a ${who} person signs on as ${role}, at the page that they asked for`, async (t) => {
    const page = await signOn(t, who);
    await page.getByRole("button", { name: "Log out" }).waitFor();
    assert.equal(page.url(), `${url}/exchanges?q=SO-1`);
    const { account } = await (await page.request.get("/auth/session")).json();
    assert.deepEqual([account.name, account.role], [`${who}@example.com`, role]);
  });
}

test("an unverified address, and a login that is called off, end at the login page with the reason", async (t) => {
  for (const [who, reason] of [
    ["unverified", "You have no access yet"],
    ["", "The identity provider refused the login"],
  ]) {
    const page = await signOn(t, who);
    await page.getByText(reason).waitFor();
    assert.equal((await page.request.get("/api/v1/exchanges")).status(), 401);
  }
});
