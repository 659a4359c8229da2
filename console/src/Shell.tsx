import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "./api/client";
import { Navigation } from "./Navigation";
import { Routes } from "./Routes";
import { SearchBox } from "./SearchBox";
import { LiveOverview } from "./state/overview";
import { useQuery } from "./state/query";
import { useUrl } from "./state/url";
import { Icon } from "./ui/Icon";
import { Toasts } from "./ui/toast";

export function Shell() {
  const { path } = useUrl();
  const overview = useQuery("overview", (signal) => api.get("/overview", { signal }), 3000);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  // As a page load would, for those who use a keyboard or a screen reader.
  useEffect(() => {
    setMenuOpen(false);
    if (!document.activeElement?.closest("input")) main.current?.focus({ preventScroll: true });
  }, [path]);
  return (
    <LiveOverview.Provider value={overview}>
      <div class={`shell ${isMenuOpen ? "menu-open" : ""}`}>
        <header>
          <button class="skip" onClick={() => main.current?.focus()}>
            Skip to the page
          </button>
          <button
            class="menu quiet square"
            aria-label="Menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuOpen(!isMenuOpen)}
          >
            <Icon name="menu" />
          </button>
          <SearchBox />
          {!!overview.error && (
            <span class="badge bad" role="status">
              Not live
            </span>
          )}
        </header>
        <Navigation />
        <main ref={main} tabIndex={-1}>
          <Routes key={path} />
        </main>
        <Toasts />
      </div>
    </LiveOverview.Provider>
  );
}
