import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { mayLeave } from "./state/unsaved";
import { href, useUrl } from "./state/url";
import { Icon } from "./ui/Icon";

export function SearchBox() {
  const url = useUrl();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  useLayoutEffect(() => setTyped(url.get("q")), [url.get("q")]);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      const target = event.composedPath()[0] as HTMLElement;
      if (
        event.key !== "/" ||
        event.ctrlKey ||
        event.metaKey ||
        target.isContentEditable ||
        target.matches("input, textarea, select")
      )
        return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  const search = (event: Event) => {
    event.preventDefault();
    const q = typed.trim();
    if (mayLeave()) url.go(url.path === "/exchanges" ? url.linkWith({ q }) : href("/exchanges", { q }));
  };
  return (
    <form class="search" role="search" onSubmit={search}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search exchanges"
        placeholder="Find an order number, a message id or a correlation id"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}
