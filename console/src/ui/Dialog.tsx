import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../state/action";
import { refresh } from "../state/query";
import { Failure } from "./Loaded";

interface Props {
  title: string;
  onClose: () => void;
  /** Left out, the dialog only informs. The dialog closes when run succeeds, unless it stays. */
  submit?: { label: string; run: () => Promise<unknown>; danger?: boolean; stays?: boolean };
  wide?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, submit, wide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  const onSubmit = (event: Event) => {
    event.preventDefault();
    action.run(async () => {
      await submit?.run();
      if (!submit?.stays) close();
      refresh();
    });
  };
  return (
    <dialog ref={dialog} class={wide ? "wide" : ""} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Failure error={action.error} />
        <div class="row end">
          <button type="button" onClick={close}>
            {submit ? "Cancel" : "Close"}
          </button>
          {submit && (
            <button class={submit.danger ? "danger" : "primary"} disabled={action.busy}>
              {submit.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
