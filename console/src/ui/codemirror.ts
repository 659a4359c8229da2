import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { EditorProps } from "./Editor";

/** Colours jq, and so JSON too. */
const jq = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^"(?:[^"\\]|\\.)*"(?=\s*:)/)) return "propertyName";
    if (stream.match(/^"(?:[^"\\]|\\.)*"/)) return "string";
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^(?:\d+(?:\.\d+)?|true\b|false\b|null\b)/)) return "number";
    if (stream.match(/^[.$][A-Za-z_]\w*/)) return "propertyName";
    if (stream.match(/^(?:if|then|elif|else|end|and|or|as|def|reduce|foreach|try|catch)\b/)) return "keyword";
    if (!stream.match(/^\w+/)) stream.next();
    return null;
  },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.number, color: "var(--warn)" },
  { tag: tags.keyword, fontWeight: "600" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { maxHeight: "26rem", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { minHeight: "var(--editor-height, 8rem)", padding: "8px 0", caretColor: "var(--text) !important" },
  ".cm-gutters": {
    background: "var(--sunken) !important",
    color: "var(--muted) !important",
    border: "none !important",
  },
  ".cm-placeholder": { color: "var(--muted)" },
});

export function mountEditor(host: HTMLElement, props: EditorProps): EditorView {
  // In a shadow root CodeMirror adopts its style sheets, which the content security policy allows.
  const root = host.attachShadow({ mode: "open" });
  const hasOnlyCrlf = props.initial.includes("\r\n") && !/(?<!\r)\n/.test(props.initial);
  return new EditorView({
    root,
    parent: root,
    doc: props.initial,
    extensions: [
      jq,
      theme,
      syntaxHighlighting(colours),
      lineNumbers(),
      history(),
      bracketMatching(),
      placeholder(props.placeholder ?? ""),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      // Left to itself, CodeMirror would make every line end the same.
      props.initial.includes("\r") ? EditorState.lineSeparator.of(hasOnlyCrlf ? "\r\n" : "\n") : [],
      EditorState.readOnly.of(props.readOnly ?? false),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": props.label, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && props.onChange(update.state.sliceDoc())),
    ],
  });
}
