import { useEffect, useState } from "preact/hooks";
import type { Resource, Versioned } from "../api/resources";
import { changedFields, reapply } from "../form/tree";

/** A resource being edited, and the stored version that the edit began from. */
export function useDraft(latest: Versioned) {
  // The revision starts the inputs over when the draft changes other than through them.
  const [{ base, draft, revision }, setState] = useState({ base: latest, draft: latest.resource, revision: 0 });
  const unsaved = changedFields(base.resource, draft).length > 0;
  const startFrom = (version: Versioned, resource = version.resource) =>
    setState((now) => ({ base: version, draft: resource, revision: now.revision + 1 }));
  const moveOnto = (version: Versioned) => startFrom(version, reapply(base.resource, draft, version.resource));

  useEffect(() => {
    if (latest.etag === base.etag) return;
    const wasOnlyPaused = changedFields(base.resource, latest.resource).join() === "paused";
    if (!unsaved || wasOnlyPaused) moveOnto(latest);
  }, [latest.etag]);

  return {
    base,
    draft,
    revision,
    unsaved,
    startFrom,
    moveOnto,
    setDraft: (changed: Resource) => setState((now) => ({ ...now, draft: changed })),
  };
}
