import { useEffect } from "preact/hooks";
import { asText, asTree } from "../api/json";
import { listResources, type KindPath, type Resource } from "../api/resources";
import type { Field, Settings } from "../api/types";
import type { Choices } from "../form/context";
import { useOverview } from "../state/overview";
import { refresh, useQuery } from "../state/query";

export const namesOf = (resources: { name: string }[] = []) => resources.map(({ name }) => name);

/** Turns the fields that name another resource into a choice among those that fit the draft. */
export function useChoices(settings: Settings, draft: Resource): (field: Field, path: string) => Choices | undefined {
  const { sources, subscriptions } = useOverview().data ?? {};
  const listed: KindPath[] = ["information-types", "partners", "retry-policies"];
  const [types, partners, policies] = useQuery("choices", () => Promise.all(listed.map(listResources))).data ?? [];
  // What was added in another tab is there on return.
  useEffect(() => {
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, []);

  return (field, path) => {
    if (field.type !== "text" || /(^|\.)settings\./.test(path)) return undefined;
    switch (field.name) {
      case "provider":
        return { options: Object.keys(settings.providers) };
      case "adapter":
        return { options: Object.keys(settings.deliveries), blank: "None: only record the output" };
      case "informationType":
        return {
          options: [...namesOf(types), "bitween.alert"],
          create: types?.length === 0 ? "/new/information-types" : undefined,
        };
      case "publishAs":
        return { options: namesOf(types) };
      case "partner":
      case "partners":
        return { options: namesOf(partners) };
      case "retryPolicy":
        return { options: [["none", "No retries"], ...namesOf(policies)], blank: "Built-in policy" };
      case "next":
        return { options: namesOf(subscriptions).filter((name) => name !== draft.name) };
      case "subscription":
      case "respondWith":
        return {
          options: namesOf(
            subscriptions?.filter(
              (one) => field.name === "respondWith" || one.informationType === draft.informationType,
            ),
          ),
          create: field.required
            ? `/new/subscriptions?informationType=${encodeURIComponent(asText(draft.informationType))}`
            : undefined,
        };
      case "dataSource": {
        const sendsThrough = settings.deliveries[asText(asTree(draft.delivery).adapter)]?.providers;
        const fitting = sources?.filter(({ provider }) =>
          path === "delivery.dataSource"
            ? sendsThrough?.includes(provider)
            : !!settings.providers[provider]?.polled === (path === "receive.dataSource"),
        );
        return {
          options: namesOf(fitting),
          blank: path === "dataSource" ? "Internal bus" : undefined,
          create: fitting?.length === 0 ? "/new/data-sources" : undefined,
        };
      }
    }
  };
}
