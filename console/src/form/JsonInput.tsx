import { useContext, useState } from "preact/hooks";
import { isJson, parseJson, writeJson } from "../api/json";
import { Editor } from "../ui/Editor";
import { messageOf } from "../ui/format";
import { FormContext, unreadable, type ValueProps } from "./context";

/** Text needs no quotes unless it would read as something else. */
const isBare = (text: string) => !isJson(text) && !/^\s*["[{]/.test(text);

export function JsonInput({
  id,
  label,
  value,
  onChange,
  long,
}: Pick<ValueProps, "label" | "value" | "onChange"> & { id?: string; long: boolean }) {
  const { readOnly } = useContext(FormContext);
  const [text, setText] = useState(() =>
    typeof value === "string" && isBare(value) && !value.includes("\n")
      ? value
      : writeJson(value, long ? 2 : undefined),
  );
  const [error, setError] = useState("");
  const edit = (typed: string) => {
    setText(typed);
    try {
      onChange(!typed.trim() ? undefined : !long && isBare(typed) ? typed : parseJson(typed));
      setError("");
    } catch (problem) {
      setError(`This is not JSON. ${messageOf(problem)}`);
    }
  };
  return (
    <>
      {long ? (
        <Editor label={label} initial={text} onChange={edit} readOnly={readOnly} />
      ) : (
        <input
          id={id}
          aria-label={label}
          aria-invalid={!!error}
          class="mono"
          spellcheck={false}
          value={text}
          onInput={(event) => edit(event.currentTarget.value)}
        />
      )}
      {error && <p class={`problem ${unreadable}`}>{error}</p>}
    </>
  );
}
