import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

interface Line {
  label: string;
  /** A custom property of the style sheet. */
  colour: string;
  values: (number | null)[];
}

interface Props {
  title: string;
  seconds: number[];
  lines: Line[];
  format: (value: number) => string;
}

const height = 130;
const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** A canvas cannot resolve light-dark(), but an element can. */
function resolved(host: HTMLElement, colour: string): string {
  host.style.outlineColor = `var(${colour})`;
  return getComputedStyle(host).outlineColor;
}

function optionsFor(host: HTMLElement, { lines, format }: Props): uPlot.Options {
  const paint = (colour: string) => () => resolved(host, colour);
  const axis = { stroke: paint("--muted"), font: "11px system-ui, sans-serif", ticks: { show: false } };
  return {
    width: host.clientWidth,
    height,
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    legend: { markers: { width: 0, fill: (_, i) => `var(${lines[i - 1]?.colour ?? "--muted"})` } },
    scales: { y: { range: (_, __, max) => [0, (max || 1) * 1.1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        values: (_, ticks, __, ___, step) => ticks.map((tick) => (step >= 86_400 ? day : clock).format(tick * 1000)),
      },
      {
        ...axis,
        size: 56,
        space: 28,
        grid: { stroke: paint("--line"), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      { label: "At", value: (_, at) => (at ? `${day.format(at * 1000)} ${clock.format(at * 1000)}` : "") },
      ...lines.map(({ label, colour }): uPlot.Series => ({
        label,
        stroke: paint(colour),
        fill: () => resolved(host, colour).replace("rgb(", "rgba(").replace(")", ", 0.07)"),
        width: 1.5,
        points: { show: false },
        // Without a pointer, the legend has the latest value.
        value: (plot, value, series, pointedAt) => {
          const shown = pointedAt === null ? plot.data?.[series]?.at(-1) : value;
          return shown == null ? "–" : format(shown);
        },
      })),
    ],
  };
}

export function Chart(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const data: uPlot.AlignedData = [props.seconds, ...props.lines.map((line) => line.values)];
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = (plot.current = new uPlot(optionsFor(element, props), data, element));
    const resizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    resizing.observe(element);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => made.redraw();
    return () => {
      scheme.onchange = null;
      resizing.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(data));
  return (
    <section class="card chart">
      <h3>{props.title}</h3>
      <div ref={host} />
    </section>
  );
}
