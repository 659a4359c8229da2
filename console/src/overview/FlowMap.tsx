import { useMemo, useState } from "preact/hooks";
import type { Overview } from "../api/types";
import { useUrl } from "../state/url";
import { count, rate } from "../ui/format";
import { Switch } from "../ui/inputs";
import { Card, Empty } from "../ui/layout";
import { arrange, columnTitles, flowsThrough, graphOf, isTroubled, type MapNode } from "./graph";

// In percent of the width, and in pixels. The style sheet has the same.
const [columnWidth, columnStep, rowHeight] = [20.5, 26.5, 58];
const rowsAtFirst = 8;

export function FlowMap({ overview }: { overview: Overview }) {
  const url = useUrl();
  const [pointedAt, setPointedAt] = useState<string>();
  const graph = useMemo(() => graphOf(overview), [overview]);
  const [wanted, onlyTrouble, mostRows] = [
    url.get("map").toLowerCase(),
    !!url.get("trouble"),
    Number(url.get("rows")) || rowsAtFirst,
  ];
  const candidates = [
    ...flowsThrough(
      graph,
      graph.nodes.filter((node) => node.name.toLowerCase().includes(wanted) && (!onlyTrouble || isTroubled(node))),
    ),
  ];
  const columns = arrange(graph, candidates, mostRows);
  const hidden = candidates.length - columns.flat().length;
  const lit = flowsThrough(
    graph,
    graph.nodes.filter(({ id }) => id === pointedAt),
  );
  const height = Math.max(...columns.map((column) => column.length)) * rowHeight;

  const middleOf = new Map(
    columns.flatMap((column) =>
      column.map((node, row) => [node, (height - column.length * rowHeight) / 2 + (row + 0.5) * rowHeight]),
    ),
  );
  const curve = (from: MapNode, to: MapNode) => {
    const [x, y, toY] = [from.column * columnStep + columnWidth, middleOf.get(from), middleOf.get(to)];
    const [bend, toX] = [x + (columnStep - columnWidth) / 2, to.column === from.column ? x : to.column * columnStep];
    return `M${x},${y} C${bend},${y} ${bend},${toY} ${toX},${toY}`;
  };
  const controls = (
    <>
      <Switch label="Only trouble" on={onlyTrouble} onChange={(on) => url.set({ trouble: on ? "true" : "" })} />
      <input
        aria-label="Find in the map"
        placeholder="Find in the map"
        value={url.get("map")}
        onInput={(event) => url.set({ map: event.currentTarget.value })}
      />
    </>
  );
  if (!candidates.length) {
    return (
      <Card title="Live map" actions={controls}>
        <Empty title={wanted ? "Nothing has that name" : "Nothing is in trouble"}>
          Clear the filter to see everything.
        </Empty>
      </Card>
    );
  }
  return (
    <Card title="Live map" actions={controls}>
      <div class="map">
        <svg aria-hidden="true" height={height} viewBox={`0 0 100 ${height}`} preserveAspectRatio="none">
          {graph.edges
            .filter((ends) => ends.every((node) => middleOf.has(node)))
            .map(([from, to]) => (
              <path
                key={from.id + to.id}
                d={curve(from, to)}
                class={`${from.rate && to.rate ? "flowing" : ""} ${lit.has(from) && lit.has(to) ? "lit" : ""}`}
              />
            ))}
        </svg>
        {columns.map((column, i) => (
          <div class="map-column" key={i}>
            <h3>{columnTitles[i]}</h3>
            <ul>
              {column.map((node) => (
                <li key={node.id}>
                  <a
                    class={`map-node ${node.tone} ${lit.has(node) ? "lit" : ""}`}
                    href={node.href}
                    title={node.error ?? node.name}
                    onMouseEnter={() => setPointedAt(node.id)}
                    onMouseLeave={() => setPointedAt(undefined)}
                  >
                    <span class={`dot ${node.tone}`} />
                    <strong>{node.name}</strong>
                    <span class="muted">{node.detail}</span>
                    <span class="muted">{rate(node.rate)}</span>
                  </a>
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
      {hidden > 0 && (
        <div class="row spread">
          <p class="hint">The troubled and the busiest are shown; {count(hidden)} more are not.</p>
          <button onClick={() => url.set({ rows: String(mostRows * 3) })}>Show more</button>
        </div>
      )}
    </Card>
  );
}
