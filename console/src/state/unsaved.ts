import { useEffect } from "preact/hooks";

let isGuarded = false;

export const mayLeave = () => !isGuarded || confirm("Leave without saving your changes?");

/** Asks before a link or a reload throws away what was typed. */
export function useLeaveGuard(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    isGuarded = true;
    const onUnload = (event: Event) => event.preventDefault();
    const onClick = (event: MouseEvent) => {
      const link = (event.target as Element).closest("a");
      const leaves =
        link &&
        !link.target &&
        !link.download &&
        link.pathname !== location.pathname &&
        !event.ctrlKey &&
        !event.metaKey;
      if (leaves && !mayLeave()) {
        event.preventDefault();
        event.stopPropagation();
      }
    };
    addEventListener("beforeunload", onUnload);
    addEventListener("click", onClick, true);
    return () => {
      isGuarded = false;
      removeEventListener("beforeunload", onUnload);
      removeEventListener("click", onClick, true);
    };
  }, [unsaved]);
}
