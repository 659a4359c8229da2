import { createContext } from "preact";
import type { Problem } from "../api/client";
import type { Field } from "../api/types";
import type { Option } from "../ui/inputs";

export interface Choices {
  options: Option[];
  /** What leaving it out means. */
  blank?: string;
  /** Where to make another. */
  create?: string;
}

export interface FormState {
  /** Located from the resource down, like routes[0].when. */
  problems: Problem[];
  readOnly: boolean;
  choicesFor: (field: Field, path: string) => Choices | undefined;
}

export const FormContext = createContext<FormState>({ problems: [], readOnly: false, choicesFor: () => undefined });

export interface ValueProps {
  field: Field;
  path: string;
  label: string;
  value: unknown;
  /** Undefined leaves the field out. */
  onChange: (value: unknown) => void;
}

/** Marks input that has not reached the draft, and so must stop a save. */
export const unreadable = "unreadable";
