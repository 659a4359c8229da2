import { useContext, useState } from "preact/hooks";
import { asText, asTree, type Tree } from "../api/json";
import type { Field } from "../api/types";
import { words } from "../ui/format";
import { ListInput, MapInput } from "./collections";
import { FormContext, type ValueProps } from "./context";
import { Labelled, Problems } from "./Labelled";
import { Scalar } from "./Scalar";
import { withField } from "./tree";

interface Props {
  fields: Field[];
  path?: string;
  value: Tree;
  onChange: (value: Tree) => void;
}

const join = (path: string | undefined, name: string) => (path ? `${path}.${name}` : name);

/** Edits the given fields of a value, and keeps its others as they are. */
export function Fields({ fields, path, value, onChange }: Props) {
  return (
    <div class="fields">
      {fields.map((field) => (
        <FieldInput
          key={field.name}
          field={field}
          path={join(path, field.name)}
          label={words(field.name)}
          value={value[field.name]}
          onChange={(changed) => onChange(withField(value, field.name, changed))}
        />
      ))}
    </div>
  );
}

/** Shows the first few fields, the required ones and those in use, and folds the others away. */
export function FoldedFields({ fields, first = 3, ...props }: Props & { first?: number }) {
  const { problems } = useContext(FormContext);
  // Judged once, so that a field does not move while it is typed in.
  const [atFirst] = useState(props.value);
  const isUsed = (field: Field) =>
    atFirst[field.name] !== undefined && asText(atFirst[field.name]) !== asText(field.default);
  const isLeading = (field: Field, i: number) =>
    i < first || (i === first && field.name === "password" && fields[i - 1]?.name === "username");
  const shown = fields.filter((field, i) => isLeading(field, i) || field.required || isUsed(field));
  const folded = fields.filter((field) => !shown.includes(field));
  const hidesProblem = folded.some((field) =>
    problems.some(({ location }) => location.startsWith(join(props.path, field.name))),
  );
  return (
    <>
      {shown.length > 0 && <Fields fields={shown} {...props} />}
      {folded.length > 0 && (
        <details ref={(details) => void (details && hidesProblem && (details.open = true))}>
          <summary>
            More settings <span class="muted">{folded.map((field) => words(field.name)).join(", ")}</span>
          </summary>
          <Fields fields={folded} {...props} />
        </details>
      )}
    </>
  );
}

/** Fields for what a value has and its declaration lacks, so that nothing is saved unseen. */
export function undeclared(fields: Field[], value: Tree): Field[] {
  return Object.keys(value)
    .filter((name) => !fields.some((field) => field.name === name))
    .map((name) => ({ name, type: "json", doc: "" }));
}

export function FieldInput(props: ValueProps) {
  const { field, path, label, value, onChange } = props;
  if (!field.shape && field.type !== "group") return <Labelled {...props} />;
  const Collection = field.shape === "list" ? ListInput : MapInput;
  const isOn = value !== undefined || field.required;
  return (
    <div class="field whole" role="group" aria-label={label}>
      <div class="row spread">
        <span class="label">
          {label}
          {field.required && <span class="required" aria-hidden="true" />}
        </span>
        {!field.shape && !field.required && isOn && (
          <button type="button" class="quiet" aria-label={`Remove ${label}`} onClick={() => onChange(undefined)}>
            Remove
          </button>
        )}
      </div>
      <p class="hint">{field.doc}</p>
      {field.shape ? (
        <Collection {...props} Item={Item} />
      ) : isOn ? (
        <Item {...props} />
      ) : (
        <button type="button" class="add" aria-label={`Set up ${label}`} onClick={() => onChange({})}>
          Set up
        </button>
      )}
      <Problems path={path} />
    </div>
  );
}

/** One value of a field's type, without the field's label. */
function Item(props: ValueProps) {
  const { field, path, value, onChange } = props;
  if (field.type !== "group") return <Scalar {...props} />;
  const [declared, tree] = [field.fields ?? [], asTree(value)];
  return (
    <div class="group">
      <FoldedFields
        fields={[...declared, ...undeclared(declared, tree)]}
        first={path === "receive" ? 6 : 4}
        path={path}
        value={tree}
        onChange={onChange}
      />
    </div>
  );
}
