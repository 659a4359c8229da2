import { writeJson, type Tree } from "../api/json";

export function withField<T extends Tree>(tree: T, name: string, value: unknown): T {
  const changed: Tree = { ...tree, [name]: value };
  if (value === undefined) delete changed[name];
  return changed as T;
}

export function changedFields(before: Tree, after: Tree): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => writeJson(before[name]) !== writeJson(after[name]));
}

/** Makes on theirs the changes that led from base to mine. */
export function reapply<T extends Tree>(base: T, mine: T, theirs: T): T {
  return changedFields(base, mine).reduce((merged, name) => withField(merged, name, mine[name]), theirs);
}
