import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import type { Job, Search } from "../api/types";
import type { Query } from "../state/query";
import { useUrl } from "../state/url";
import { DialogButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { capital, count, plural } from "../ui/format";
import { Switch } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";

const trialSize = 5;

const effects: Record<Job["action"], string> = {
  retry: "Those that need attention or have a retry scheduled are tried again now.",
  replay: "Deliveries that succeeded are sent again under new message ids, so receivers will take them as new.",
  dismiss: "They leave the list of what needs attention, undelivered. They stay on record.",
};

export const scopeOf = (job: Job) =>
  [...new URLSearchParams(job.query)].map(([name, value]) => `${name}: ${value}`).join(", ") || "no filter";

interface Props {
  action: Job["action"];
  search: () => Search;
}

export function BulkButton(props: Props) {
  return (
    <DialogButton label={`${capital(props.action)} all…`} needs="operator">
      {(close) => <BulkDialog {...props} onClose={close} />}
    </DialogButton>
  );
}

function BulkDialog({ action, search, onClose }: Props & { onClose: () => void }) {
  const { go } = useUrl();
  const [counted, setCounted] = useState<Query<Job>>({});
  const [isTrial, setTrial] = useState(false);
  const started = useRef(false);
  useEffect(() => {
    const counting = api.post("/jobs", { query: { ...search(), action } });
    counting.then(
      (data) => setCounted({ data }),
      (error: unknown) => setCounted({ error }),
    );
    // A job that was only counted does nothing, so it is no loss if calling it off fails.
    return () =>
      void counting
        .then(async ({ id }) => started.current || api.post("/jobs/{id}/cancel", { path: { id } }))
        .catch(() => {});
  }, []);
  const job = counted.data;
  const start = async (id: string) => {
    started.current = true;
    await api.post("/jobs/{id}/start", { path: { id }, query: { trial: isTrial ? trialSize : undefined } });
    go(`/jobs/${id}`);
  };
  const submit = job?.count
    ? {
        label: `${capital(action)} ${count(isTrial ? trialSize : job.count)}`,
        danger: action !== "retry",
        run: () => start(job.id),
      }
    : undefined;
  return (
    <Dialog
      title={
        !job ? "Counting…" : job.count ? `${capital(action)} ${plural(job.count, "exchange")}?` : `Nothing to ${action}`
      }
      onClose={onClose}
      submit={submit}
    >
      <Loaded query={counted}>
        {(ready) => (
          <>
            <p>{effects[action]}</p>
            <p class="muted">Counted with {scopeOf(ready)}.</p>
            {ready.count > trialSize && action !== "dismiss" && (
              <Switch label={`Try ${trialSize} first, then decide`} on={isTrial} onChange={setTrial} />
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
