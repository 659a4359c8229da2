import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Role } from "../api/types";

export interface Account {
  name: string;
  role: Role;
}

export interface Session {
  account?: Account;
  needsSetup: boolean;
  oidc: boolean;
}

/** Each may do all that those before it may. */
export const roles: Role[] = ["viewer", "operator", "administrator"];

export const CurrentAccount = createContext<Account>({ name: "", role: "viewer" });

export function useMay(needed: Role): boolean {
  return roles.indexOf(useContext(CurrentAccount).role) >= roles.indexOf(needed);
}
