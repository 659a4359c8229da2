import { api } from "../api/client";
import type { Job } from "../api/types";
import { useQuery } from "../state/query";
import { Badge } from "../ui/Badge";
import { ConfirmButton } from "../ui/buttons";
import { capital, count, plural } from "../ui/format";
import { Card, Facts, Page } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Time } from "../ui/Time";
import { scopeOf } from "./BulkButton";

export const titleOf = (job: Job) => `${capital(job.action)} ${plural(job.count, "exchange")}`;

export const Progress = ({ job }: { job: Job }) => (
  <div class="progress">
    <progress aria-label="Progress" max={job.count || 1} value={job.done} />
    <span>
      {count(job.done)} of {count(job.count)}
    </span>
  </div>
);

export function JobPage({ id }: { id: string }) {
  const query = useQuery(id, (signal) => api.get("/jobs/{id}", { path: { id }, signal }), 1000);
  const job = query.data;
  const actions = job && (
    <>
      {job.state === "waiting" && (
        <ConfirmButton
          label={job.done ? "Do the rest" : "Start"}
          needs="operator"
          look="primary"
          question={`${capital(job.action)} ${plural(job.count - job.done, "exchange")}?`}
          run={() => api.post("/jobs/{id}/start", { path: { id } })}
        >
          The job runs in the hub, so you can leave this page.
        </ConfirmButton>
      )}
      {(job.state === "waiting" || job.state === "running") && (
        <ConfirmButton
          label="Stop"
          needs="operator"
          look="destructive"
          question="Stop this job for good?"
          run={() => api.post("/jobs/{id}/cancel", { path: { id } })}
        >
          What it has done stays done.
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Page
      title={job ? titleOf(job) : "Bulk job"}
      parent={["Bulk jobs", "/jobs"]}
      badge={job && <Badge state={job.state} />}
      actions={actions}
    >
      <Loaded query={query}>
        {(shown) => (
          <Card>
            <Progress job={shown} />
            <Facts
              facts={{
                Counted: <Time at={shown.createdAt} />,
                Filters: <a href={`/exchanges?${shown.query}`}>{scopeOf(shown)}</a>,
                ...Object.fromEntries(
                  Object.entries(shown.results ?? {}).map(([status, n]) => [capital(status), count(n)]),
                ),
              }}
            />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
