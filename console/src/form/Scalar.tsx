import { isNumber } from "lossless-json";
import { useContext } from "preact/hooks";
import { asText, exactNumber } from "../api/json";
import type { Field } from "../api/types";
import { Editor } from "../ui/Editor";
import { Options } from "../ui/inputs";
import { FormContext, type ValueProps } from "./context";
import { JsonInput } from "./JsonInput";

const isUrl = (field: Field) => /url$/i.test(field.name);
const isLong = (field: Field) => ["map", "schema"].includes(field.name);

export const isRoomy = (field: Field) =>
  isLong(field) || isUrl(field) || field.multiline === true || field.name === "filter";

/** With an id it has a label of its own; without, it is an item of a list or a map. */
export function Scalar({ id, ...props }: ValueProps & { id?: string }) {
  const { field, path, label, value, onChange } = props;
  const { problems, readOnly, choicesFor } = useContext(FormContext);
  const [text, fallback] = [asText(value), asText(field.default)];
  const common = {
    id,
    "aria-label": id ? undefined : label,
    "aria-describedby": id && `${id}-about`,
    "aria-invalid": problems.some(({ location }) => location === path),
    "aria-required": field.required,
  };
  const setText = (typed: string) => {
    const isNumeric = (field.type === "integer" || field.type === "number") && isNumber(typed);
    onChange(isNumeric ? exactNumber(typed) : typed || undefined);
  };

  if (field.type === "json") return <JsonInput {...props} id={id} long={isLong(field)} />;
  if (field.type === "boolean") {
    const set = (on: boolean) => onChange(on || (fallback === "true" || !id ? false : undefined));
    return (
      <input
        {...common}
        type="checkbox"
        checked={(text || fallback) === "true"}
        onChange={(event) => set(event.currentTarget.checked)}
      />
    );
  }
  const choices = choicesFor(field, path) ?? (field.enum?.length ? { options: field.enum } : undefined);
  if (choices) {
    const blank = choices.blank ?? (field.required ? "Choose…" : fallback ? `Default (${fallback})` : "Not set");
    return (
      <select {...common} onChange={(event) => setText(event.currentTarget.value)}>
        <Options options={[["", blank], ...choices.options]} value={text} />
      </select>
    );
  }
  if (field.type === "expression" && isLong(field)) {
    return (
      <Editor
        label={label}
        initial={text}
        onChange={setText}
        readOnly={readOnly}
        placeholder="A jq expression, such as {id: .orderId}"
      />
    );
  }
  const typed = {
    ...common,
    value: text,
    placeholder: fallback,
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => setText(event.currentTarget.value),
  };
  // An input would drop line breaks.
  if (field.type === "expression" || field.multiline || text.includes("\n")) {
    return (
      <textarea
        {...typed}
        class="mono"
        rows={Math.min(8, Math.max(field.multiline ? 2 : 1, text.split("\n").length))}
      />
    );
  }
  if (field.secret && !isUrl(field) && field.type !== "template") {
    return (
      <input
        {...typed}
        type="password"
        autocomplete="new-password"
        onFocus={(event) => text === "***" && event.currentTarget.select()}
      />
    );
  }
  return <input {...typed} class={field.type === "template" || isUrl(field) ? "mono" : ""} autocomplete="off" />;
}
