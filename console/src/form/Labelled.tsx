import { useContext, useId } from "preact/hooks";
import { asText } from "../api/json";
import { capital } from "../ui/format";
import { FormContext, type ValueProps } from "./context";
import { isRoomy, Scalar } from "./Scalar";

export function Problems({ path }: { path: string }) {
  const here = useContext(FormContext).problems.filter(({ location }) => location === path);
  return (
    <>
      {here.map(({ message }) => (
        <p key={message} class="problem">
          {capital(message)}
        </p>
      ))}
    </>
  );
}

/** A single value with its label, its documentation and its problems. */
export function Labelled(props: ValueProps) {
  const { field, path, label, value } = props;
  const id = useId();
  const { choicesFor, readOnly } = useContext(FormContext);
  const create = !readOnly && choicesFor(field, path)?.create;
  return (
    <div class={`field ${field.type} ${isRoomy(field) ? "whole" : ""}`}>
      <label for={id}>
        {label}
        {field.required && <span class="required" aria-hidden="true" />}
      </label>
      <Scalar {...props} id={id} />
      <div id={`${id}-about`} class="about">
        <Problems path={path} />
        <p class="hint">
          {field.doc} {field.secret && asText(value).includes("***") && "Leave *** to keep the stored secret."}
          {create && (
            <a href={create} target="_blank">
              Add one in a new tab
            </a>
          )}
        </p>
      </div>
    </div>
  );
}
