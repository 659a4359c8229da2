import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Role } from "../api/types";
import { useAction } from "../state/action";
import { refresh } from "../state/query";
import { useMay } from "../state/session";
import { Dialog } from "./Dialog";
import { messageOf } from "./format";
import { toast } from "./toast";

interface Common {
  label: string;
  /** The button is hidden from lesser roles. */
  needs: Role;
  look?: "primary" | "destructive";
}

export function DialogButton({
  label,
  needs,
  look,
  children,
}: Common & { children: (close: () => void) => ComponentChildren }) {
  const [open, setOpen] = useState(false);
  if (!useMay(needs)) return null;
  return (
    <>
      <button type="button" class={look} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && children(() => setOpen(false))}
    </>
  );
}

interface Act extends Common {
  run: () => Promise<unknown>;
  done?: string;
}

export function ActionButton({ label, needs, look, run, done }: Act) {
  const action = useAction();
  const act = () =>
    run()
      .then(
        () => done && toast(done),
        (error) => toast(messageOf(error), "bad"),
      )
      .finally(refresh);
  if (!useMay(needs)) return null;
  return (
    <button type="button" class={look} aria-disabled={action.busy} onClick={() => action.run(act)}>
      {label}
    </button>
  );
}

export function ConfirmButton({
  run,
  done,
  question,
  children,
  ...button
}: Act & { question: string; children: ComponentChildren }) {
  const submit = {
    label: button.label,
    danger: button.look === "destructive",
    run: () => run().then(() => done && toast(done)),
  };
  return (
    <DialogButton {...button}>
      {(close) => (
        <Dialog title={question} onClose={close} submit={submit}>
          <p>{children}</p>
        </Dialog>
      )}
    </DialogButton>
  );
}

export function CopyButton({ text }: { text: string }) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!isSecureContext) return null;
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      (error) => toast(messageOf(error), "bad"),
    );
  return (
    <button type="button" class="quiet" onClick={() => void copy()}>
      Copy
    </button>
  );
}

export const ShownOnce = ({ secret }: { secret: string }) => (
  <>
    <p>Copy it now. It is not shown again.</p>
    <div class="secret">
      <code>{secret}</code>
      <CopyButton text={secret} />
    </div>
  </>
);
