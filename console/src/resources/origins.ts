import { api } from "../api/client";
import type { KindPath } from "../api/resources";
import { useQuery } from "../state/query";

/** Tells the file that a resource was last written from, if any. */
export function useOrigins(kind: KindPath): (name: string) => string | undefined {
  const { data } = useQuery("origins", (signal) => api.get("/origins", { signal }));
  return (name) => data?.items.find((origin) => origin.kind === kind && origin.name === name)?.file;
}
