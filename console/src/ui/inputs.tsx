import type { InputHTMLAttributes } from "preact";
import { useId } from "preact/hooks";

export type Option = string | [value: string, label: string];

interface Labelled {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Keeps a value that is not among the options, so that showing it never changes it. */
export function Options({ options, value }: { options: Option[]; value: string }) {
  const pairs = options.map((option): [string, string] => (typeof option === "string" ? [option, option] : option));
  if (!pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return (
    <>
      {pairs.map(([key, label]) => (
        <option key={key} value={key} selected={key === value}>
          {label}
        </option>
      ))}
    </>
  );
}

export function Select({ label, value, onChange, options }: Labelled & { options: Option[] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} onChange={(event) => onChange(event.currentTarget.value)}>
        <Options options={options} value={value} />
      </select>
    </div>
  );
}

type Native = Pick<InputHTMLAttributes<HTMLInputElement>, "required" | "placeholder" | "autocomplete">;

export function Input({
  label,
  value,
  onChange,
  hint,
  type = "text",
  ...native
}: Labelled & Native & { hint?: string; type?: "text" | "password" | "datetime-local" }) {
  const id = useId();
  // Preact types an input by one literal type at a time.
  const oneType = type as "text";
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type={oneType}
        value={value}
        aria-describedby={hint && `${id}-hint`}
        onInput={(event) => onChange(event.currentTarget.value)}
        {...native}
      />
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function Switch({ label, on, onChange }: { label: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={on} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}
