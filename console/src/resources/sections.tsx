import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { asTree, type Tree } from "../api/json";
import type { Resource } from "../api/resources";
import type { Field, Settings } from "../api/types";
import { FormContext } from "../form/context";
import { Fields, FoldedFields, undeclared } from "../form/Fields";
import { Card } from "../ui/layout";
import type { Kind } from "./kinds";

export interface FormProps {
  kind: Kind;
  settings: Settings;
  draft: Resource;
  setDraft: (draft: Resource) => void;
  isNew: boolean;
}

export const declaredFields = ({ kind, settings }: FormProps): Field[] => settings.kinds[kind.path] ?? [];

export const named = (fields: Field[], names: string[]) =>
  names.flatMap((name) => fields.filter((field) => field.name === name));

/** Disables its inputs for a role that may only read. */
export function Guarded({ children, locked }: { children: ComponentChildren; locked?: boolean }) {
  return (
    <fieldset class="stack" disabled={useContext(FormContext).readOnly || locked}>
      {children}
    </fieldset>
  );
}

/** The named fields of the resource. Its name is asked for only while it is new. */
export function Picked({
  form,
  names,
  onChange,
}: {
  form: FormProps;
  names: string[];
  onChange?: (draft: Resource) => void;
}) {
  const fields = named(declaredFields(form), names).filter((field) => form.isNew || field.name !== "name");
  return (
    <Guarded>
      <Fields
        fields={fields}
        value={form.draft}
        onChange={(changed) => (onChange ?? form.setDraft)(changed as Resource)}
      />
    </Guarded>
  );
}

/** Every field that the layout has no place for, which is how one that the hub gains appears. */
export function Remaining({ form, placed, first = 0 }: { form: FormProps; placed: string[]; first?: number }) {
  const declared = declaredFields(form);
  const elsewhere = ["name", ...placed, ...(form.isNew && form.kind.path !== "data-sources" ? [] : ["paused"])];
  const fields = [...declared, ...undeclared(declared, form.draft)].filter((field) => !elsewhere.includes(field.name));
  return (
    <Guarded>
      <FoldedFields
        fields={fields}
        first={first}
        value={form.draft}
        onChange={(changed) => form.setDraft(changed as Resource)}
      />
    </Guarded>
  );
}

/** What a provider or a delivery adapter declares. */
export function AdapterSettings({
  declared,
  path,
  value,
  onChange,
  first,
}: {
  declared?: Field[] | null;
  path: string;
  value: unknown;
  onChange: (value?: Tree) => void;
  first?: number;
}) {
  const tree = asTree(value);
  const fields = [...(declared ?? []), ...undeclared(declared ?? [], tree)];
  return (
    <Guarded>
      <FoldedFields
        fields={fields}
        first={first}
        path={path}
        value={tree}
        onChange={(changed) => onChange(Object.keys(changed).length ? changed : undefined)}
      />
    </Guarded>
  );
}

export function PlainForm(form: FormProps) {
  const leading = ["name", "format", "retention", "promoted"];
  return (
    <Card title="Settings">
      <Picked form={form} names={leading} />
      <Remaining form={form} placed={leading} first={form.kind.path === "information-types" ? 0 : 3} />
    </Card>
  );
}
