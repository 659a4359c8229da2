import { asTree, isTree, writeJson, type Tree } from "../api/json";

export function withField<T extends Tree>(tree: T, name: string, value: unknown): T {
  const changed: Tree = { ...tree, [name]: value };
  if (value === undefined) delete changed[name];
  return changed as T;
}

export function changedFields(before: Tree, after: Tree): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => writeJson(before[name]) !== writeJson(after[name]));
}

/** Makes on theirs the changes that led from base to mine, field by field within groups. A list changes as a whole. */
export function reapply<T extends Tree>(base: T, mine: T, theirs: T): T {
  const merge = (name: string) => {
    const [own, other] = [mine[name], theirs[name]];
    return isTree(own) && isTree(other) ? reapply(asTree(base[name]), own, other) : own;
  };
  return changedFields(base, mine).reduce((merged, name) => withField(merged, name, merge(name)), theirs);
}
