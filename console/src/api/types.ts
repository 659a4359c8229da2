import type { QueryOf, Reply } from "./client";
import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Exchange = Schemas["Exchange"];
export type Parked = Schemas["Parked"];
export type Job = Schemas["Job"];
export type StoredFile = Schemas["File"];
export type Search = NonNullable<QueryOf<"get", "/exchanges/count">>;
export type Overview = Reply<"get", "/overview">;
export type Stats = Reply<"get", "/stats">;
export type Settings = Reply<"get", "/settings">;
export type Field = NonNullable<Settings["kinds"][string]>[number];
export type Role = Reply<"get", "/accounts">["items"][number]["role"];
export type TrialResult = Reply<"post", "/try">;

export interface Listing<T> {
  items: T[];
  next?: string | null;
}
