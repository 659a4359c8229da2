import { api, type QueryOf } from "../api/client";
import type { Stats } from "../api/types";
import { useQuery } from "../state/query";
import { useUrl } from "../state/url";
import { duration, short } from "../ui/format";
import { Tabs } from "../ui/layout";
import { Loaded } from "../ui/Loaded";
import { Chart } from "./Chart";

type Point = Stats["points"][number];

const ranges: NonNullable<NonNullable<QueryOf<"get", "/stats">>["range"]>[] = ["15m", "1h", "24h", "7d"];

export function Charts() {
  const url = useUrl();
  const range = ranges.find((one) => one === url.get("range")) ?? "15m";
  const query = useQuery(
    range,
    (signal) => api.get("/stats", { query: { range }, signal }),
    range === "15m" ? 5000 : 30_000,
  );
  return (
    <>
      <div class="row spread">
        <h2>Traffic</h2>
        <Tabs
          look="segments"
          label="Period"
          current={range}
          tabs={ranges.map((one) => [one, url.linkWith({ range: one })])}
        />
      </div>
      <Loaded query={query}>{(stats) => <Grid stats={stats} />}</Loaded>
    </>
  );
}

function Grid({ stats: { stepSeconds, points: all } }: { stats: Stats }) {
  // The last step is not over: its rates are of the part that is, once that is long enough to tell.
  const lengthOf = (point: Point) =>
    point === all.at(-1) ? Math.min(stepSeconds, (Date.now() - Date.parse(point.at)) / 1000) : stepSeconds;
  const points = all.filter((point) => lengthOf(point) >= Math.min(stepSeconds, 20));
  const seconds = points.map(({ at }) => Date.parse(at) / 1000);
  const line = (label: string, colour: string, of: (point: Point) => number | undefined) => ({
    label,
    colour,
    values: points.map((point) => of(point) ?? null),
  });
  const rate = (label: string, colour: string, of: (point: Point) => number) =>
    line(label, colour, (point) => of(point) / lengthOf(point));
  const perSecond = (value: number) => `${short(value)}/s`;
  return (
    <div class="halves">
      <Chart
        title="Throughput"
        seconds={seconds}
        format={perSecond}
        lines={[
          rate("Accepted", "--accent", (p) => p.accepted),
          rate("Delivered", "--good", (p) => p.delivered),
          rate("Duplicates", "--muted", (p) => p.duplicates),
        ]}
      />
      <Chart
        title="Failures"
        seconds={seconds}
        format={perSecond}
        lines={[
          rate("Failed", "--bad", (p) => p.failed),
          rate("Invalid", "--warn", (p) => p.invalid),
          rate("Parked", "--muted", (p) => p.parked),
        ]}
      />
      <Chart
        title="Time to deliver"
        seconds={seconds}
        format={duration}
        lines={[
          line("Median", "--accent", (p) => p.latencyP50Ms),
          line("99th percentile", "--warn", (p) => p.latencyP99Ms),
        ]}
      />
      <Chart title="Backlog" seconds={seconds} format={short} lines={[line("Pending", "--accent", (p) => p.pending)]} />
    </div>
  );
}
