import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const binary = fileURLToPath(new URL("../../../bin/bitween", import.meta.url));
const token = "a-token-for-the-console-tests-only";

export const password = "correct horse battery staple";

export async function eventually<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; await sleep(50)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${what}`);
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

export type Hub = Awaited<ReturnType<typeof startHub>>;

/** Runs the built binary on an empty store. */
export async function startHub(configuration?: string, settings: Record<string, string> = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "bitween-console-"));
  if (configuration) writeFileSync(join(cwd, "bitween.yaml"), configuration);
  const args = ["serve", "--node", "hub-1", ...(configuration ? ["--config", "bitween.yaml"] : [])];
  // Without the caller's environment, which may name a store of theirs.
  const child = spawn(binary, args, {
    cwd,
    env: { BITWEEN_ADMIN_TOKEN: token, BITWEEN_LISTEN: "127.0.0.1:0", ...settings },
  });
  const exited = once(child, "close");
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
  const setupLink = await eventually("the first-run link", () => {
    if (child.exitCode !== null) throw new Error(printed);
    return /(http\S+\/setup#\S+)\s/.exec(printed)?.[1];
  });
  const url = new URL(setupLink).origin;

  async function call(method: string, path: string, body?: string | Uint8Array, headers = {}): Promise<string> {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      body,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text;
  }
  return {
    url,
    setupLink,
    call,
    get: async (path: string) => JSON.parse(await call("GET", path)),
    addAccount: (name: string, role: string) => call("PUT", `/accounts/${name}`, JSON.stringify({ role, password })),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(cwd, { recursive: true });
    },
  };
}
