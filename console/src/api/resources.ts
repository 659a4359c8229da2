import { prefix, read, send } from "./client";
import type { Tree } from "./json";
import type { Listing } from "./types";

export type KindPath =
  | "information-types"
  | "data-sources"
  | "bus-gateways"
  | "api-gateways"
  | "subscriptions"
  | "retry-policies"
  | "partners";

/** Untyped beyond its name, because the hub declares the fields and may have more than this build knows. */
export type Resource = Tree & { name: string };

export interface Versioned {
  resource: Resource;
  etag: string;
}

const urlOf = (kind: KindPath, name: string) => `${prefix}/${kind}/${encodeURIComponent(name)}`;

async function versioned(response: Response): Promise<Versioned> {
  return { resource: await read<Resource>(response), etag: response.headers.get("ETag") ?? "" };
}

export async function listResources(kind: KindPath): Promise<Resource[]> {
  const all: Resource[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await read<Listing<Resource>>(
      await send("get", `${prefix}/${kind}`, { query: { cursor, limit: 1000 } }),
    );
    all.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return all;
}

export const getResource = async (kind: KindPath, name: string) => versioned(await send("get", urlOf(kind, name)));

/** Replaces the version with that ETag or, without one, creates the resource. */
export async function putResource(kind: KindPath, resource: Resource, etag?: string): Promise<Versioned> {
  const headers: Record<string, string> = etag ? { "If-Match": etag } : { "If-None-Match": "*" };
  return versioned(await send("put", urlOf(kind, resource.name), { body: resource, headers }));
}

export const deleteResource = (kind: KindPath, { resource, etag }: Versioned) =>
  send("delete", urlOf(kind, resource.name), { headers: { "If-Match": etag } });

export const setPaused = (kind: KindPath, name: string, paused: boolean) =>
  send("post", `${urlOf(kind, name)}/${paused ? "pause" : "resume"}`);
