import type { ComponentType } from "preact";
import { useState } from "preact/hooks";
import { asList, asTree } from "../api/json";
import { Icon, type IconName } from "../ui/Icon";
import { unreadable, type ValueProps } from "./context";
import { Problems } from "./Labelled";

type Props = ValueProps & { Item: ComponentType<ValueProps> };

interface Row {
  /** Keeps an input with its row when rows move. */
  id: number;
  name: string;
  value: unknown;
}

let lastId = 0;
const newRow = (value: unknown, name = ""): Row => ({ id: ++lastId, name, value });
const blankOf = ({ field }: Props) => (field.type === "group" ? {} : "");

/** Rows are state of their own, since a draft cannot hold one that is half typed. */
function useRows(initial: () => Row[], publish: (rows: Row[]) => void) {
  const [rows, setRows] = useState(initial);
  const set = (changed: Row[]) => {
    setRows(changed);
    publish(changed);
  };
  return {
    rows,
    set,
    edit: (i: number, change: Partial<Row>) => set(rows.map((row, at) => (at === i ? { ...row, ...change } : row))),
  };
}

const IconButton = ({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) => (
  <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
    <Icon name={icon} />
  </button>
);

const AddButton = ({ label, onClick }: { label: string; onClick: () => void }) => (
  <button type="button" class="add" aria-label={`Add to ${label}`} onClick={onClick}>
    Add
  </button>
);

export function ListInput(props: Props) {
  const { field, path, label, value, onChange, Item } = props;
  const { rows, set, edit } = useRows(
    () => asList(value ?? (field.required ? blankOf(props) : undefined)).map((item) => newRow(item)),
    (changed) => onChange(changed.length ? changed.map((row) => row.value) : undefined),
  );
  return (
    <>
      {rows.map((row, i) => (
        <div class="item" key={row.id}>
          <div>
            <Item
              field={field}
              path={`${path}[${i}]`}
              label={`${label} ${i + 1}`}
              value={row.value}
              onChange={(item) => edit(i, { value: item === undefined ? "" : item })}
            />
            <Problems path={`${path}[${i}]`} />
          </div>
          <div class="item-actions">
            <IconButton icon="remove" label={`Remove ${label} ${i + 1}`} onClick={() => set(rows.toSpliced(i, 1))} />
            {i > 0 && field.type === "group" && (
              <IconButton
                icon="up"
                label={`Move ${label} ${i + 1} up`}
                onClick={() => set(rows.toSpliced(i, 1).toSpliced(i - 1, 0, row))}
              />
            )}
          </div>
        </div>
      ))}
      <AddButton label={label} onClick={() => set([...rows, newRow(blankOf(props))])} />
    </>
  );
}

export function MapInput(props: Props) {
  const { field, path, label, value, onChange, Item } = props;
  const { rows, set, edit } = useRows(
    () => Object.entries(asTree(value)).map(([name, item]) => newRow(item, name)),
    (changed) => {
      const filled = changed.filter((row) => row.name || row.value !== "");
      onChange(filled.length ? Object.fromEntries(filled.map((row) => [row.name, row.value])) : undefined);
    },
  );
  return (
    <>
      {rows.map((row, i) => (
        <div class="item named" key={row.id}>
          <input
            aria-label={`${label} name ${i + 1}`}
            placeholder="Name"
            spellcheck={false}
            value={row.name}
            onInput={(event) => edit(i, { name: event.currentTarget.value })}
          />
          <div>
            <Item
              field={field}
              path={`${path}.${row.name}`}
              label={`${label} value ${i + 1}`}
              value={row.value}
              onChange={(item) => edit(i, { value: item === undefined ? "" : item })}
            />
            <Problems path={`${path}.${row.name}`} />
            {row.name && rows.findIndex(({ name }) => name === row.name) < i && (
              <p class={`problem ${unreadable}`}>This name is used twice.</p>
            )}
          </div>
          <IconButton icon="remove" label={`Remove ${label} ${i + 1}`} onClick={() => set(rows.toSpliced(i, 1))} />
        </div>
      ))}
      <AddButton label={label} onClick={() => set([...rows, newRow(blankOf(props))])} />
    </>
  );
}
