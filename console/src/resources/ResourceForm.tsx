import type { ComponentType } from "preact";
import { useRef, useState } from "preact/hooks";
import { ApiError, hasStatus } from "../api/client";
import { asList, asText, asTree } from "../api/json";
import { getResource, putResource, type KindPath, type Resource, type Versioned } from "../api/resources";
import type { Settings } from "../api/types";
import { FormContext, unreadable } from "../form/context";
import { JsonInput } from "../form/JsonInput";
import { changedFields, withField } from "../form/tree";
import { useAction } from "../state/action";
import { refresh } from "../state/query";
import { useMay } from "../state/session";
import { useLeaveGuard } from "../state/unsaved";
import { useUrl } from "../state/url";
import { words } from "../ui/format";
import { Switch } from "../ui/inputs";
import { Card, Notice } from "../ui/layout";
import { Failure } from "../ui/Loaded";
import { toast } from "../ui/toast";
import { useChoices } from "./choices";
import { DataSourceForm } from "./DataSourceForm";
import { useDraft } from "./draft";
import { GatewayForm } from "./GatewayForm";
import { pageOf, type Kind } from "./kinds";
import { problemsOf, withoutOwnPath } from "./problems";
import { PlainForm, type FormProps } from "./sections";
import { SubscriptionForm } from "./SubscriptionForm";

const layouts: Partial<Record<KindPath, ComponentType<FormProps>>> = {
  "data-sources": DataSourceForm,
  "bus-gateways": GatewayForm,
  "api-gateways": GatewayForm,
  subscriptions: SubscriptionForm,
};

/** A version without an ETag is of a resource that does not exist yet. */
export function ResourceForm({ kind, settings, latest }: { kind: Kind; settings: Settings; latest: Versioned }) {
  const url = useUrl();
  const form = useRef<HTMLFormElement>(null);
  const { base, draft, setDraft, revision, unsaved, startFrom, moveOnto } = useDraft(latest);
  const [theirs, setTheirs] = useState<Versioned>();
  const action = useAction();
  const readOnly = !useMay("administrator");
  const choicesFor = useChoices(settings, draft);
  useLeaveGuard(unsaved);
  const isNew = !base.etag;
  const asJson = url.get("as") === "json";
  const gotFirstRoute =
    !isNew && draft.paused === true && !asList(base.resource.routes).length && asList(draft.routes).length > 0;

  const startAnew = (error: unknown): never => {
    if (!hasStatus(error, 404)) throw error;
    moveOnto({ resource: base.resource, etag: "" });
    throw new Error("Not saved: someone else has deleted it. Choose Create to bring it back as it stands here.");
  };
  const save = (resource: Resource) =>
    action.run(async () => {
      if (form.current?.querySelector(`.${unreadable}`)) throw new Error("Mend the marked field first.");
      if (!resource.name) throw new ApiError(422, "Give it a name.", [{ location: "name", message: "is required" }]);
      try {
        startFrom(await putResource(kind.path, resource, base.etag));
      } catch (error) {
        if (!hasStatus(error, 412)) throw error;
        if (isNew)
          throw new ApiError(412, "That name is taken.", [{ location: "name", message: "is taken; choose another" }]);
        return setTheirs(await getResource(kind.path, resource.name).catch(startAnew));
      }
      setTheirs(undefined);
      toast(`Saved ${resource.name}.`);
      refresh();
      if (isNew) url.go(pageOf(kind.path, resource.name), true);
    });
  const settle = (how: () => void) => () => {
    how();
    setTheirs(undefined);
    action.clear();
  };
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (!readOnly) save(draft);
  };

  const Layout = layouts[kind.path] ?? PlainForm;
  const setWhole = (value: unknown) =>
    setDraft({ ...asTree(value), name: isNew ? asText(asTree(value).name) : draft.name });
  return (
    <FormContext.Provider value={{ problems: problemsOf(action.error), readOnly, choicesFor }}>
      <form ref={form} class="stack" onSubmit={onSubmit} noValidate>
        {asJson ? (
          <Card title="As JSON" about="The same fields as in a file.">
            <div class="tall">
              <JsonInput key={revision} long label="Resource as JSON" value={draft} onChange={setWhole} />
            </div>
          </Card>
        ) : (
          <Layout key={revision} {...{ kind, settings, draft, setDraft, isNew }} />
        )}
        <div class={`save-bar ${unsaved || action.error ? "pinned" : ""}`}>
          <Failure error={withoutOwnPath(action.error, draft.name)} />
          {theirs && (
            <Notice
              tone="warn"
              actions={
                <>
                  <button type="button" onClick={settle(() => moveOnto(theirs))}>
                    Put my changes on theirs
                  </button>
                  <button type="button" onClick={settle(() => startFrom(theirs))}>
                    Take theirs
                  </button>
                </>
              }
            >
              Not saved: someone else has changed{" "}
              {changedFields(base.resource, theirs.resource).map(words).join(", ") || "a secret"} since you began. You
              changed {changedFields(base.resource, draft).map(words).join(", ") || "nothing"}.
            </Notice>
          )}
          <div class="row spread">
            <Switch label="As JSON" on={asJson} onChange={(on) => url.set({ as: on ? "json" : undefined })} />
            {readOnly ? (
              <span class="muted">Only an administrator can change this.</span>
            ) : (
              <div class="row">
                {unsaved && !isNew && (
                  <button type="button" class="quiet" onClick={settle(() => startFrom(base))}>
                    Discard changes
                  </button>
                )}
                <button class={gotFirstRoute ? "" : "primary"} aria-disabled={action.busy}>
                  {isNew ? "Create" : "Save"}
                </button>
                {gotFirstRoute && (
                  <button type="button" class="primary" onClick={() => save(withField(draft, "paused", undefined))}>
                    Save and resume
                  </button>
                )}
              </div>
            )}
          </div>
        </div>
      </form>
    </FormContext.Provider>
  );
}
