import { LosslessNumber, parse, stringify } from "lossless-json";

export type Tree = Record<string, unknown>;

/** A number, unless that would change how it is written. */
export function exactNumber(text: string): number | LosslessNumber {
  return String(Number(text)) === text ? Number(text) : new LosslessNumber(text);
}

export const parseJson = (text: string): unknown => parse(text, null, exactNumber);

export const writeJson = (value: unknown, indent?: number): string => stringify(value, null, indent) ?? "";

/** Text as it is, and any other value as JSON. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : writeJson(value));

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

export const asTree = (value: unknown): Tree => (isTree(value) ? value : {});

/** The hub takes a single value wherever it takes a list. */
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

export function isJson(text: string): boolean {
  try {
    // eslint-disable-next-line no-restricted-properties -- the value is thrown away
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
