import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface Titled {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Bitween`;
  }, [title]);
}

export function Page({
  title,
  about,
  actions,
  children,
  badge,
  parent,
}: Titled & { badge?: ComponentChildren; parent?: [label: string, href: string] }) {
  useTitle(title);
  return (
    <>
      <div class="page-head">
        <div>
          {parent && (
            <a class="crumb" href={parent[1]}>
              {parent[0]}
            </a>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p class="muted">{about}</p>}
        </div>
        <div class="row">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, about, actions, children }: Partial<Titled>) {
  return (
    <section class="card">
      {title && (
        <div class="card-head">
          <div>
            <h2>{title}</h2>
            {about && <p class="muted">{about}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

export function Empty({ title, children, actions }: Titled) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p class="muted">{children}</p>
      {actions}
    </div>
  );
}

export function Notice({
  tone = "info",
  children,
  actions,
}: { tone?: "info" | "good" | "warn" | "bad" } & Pick<Titled, "children" | "actions">) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <div>{children}</div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Stat({
  label,
  value,
  href,
  alarming,
}: {
  label: string;
  value: string;
  href?: string;
  alarming?: boolean;
}) {
  const content = (
    <>
      <span class="muted">{label}</span>
      <strong class={alarming ? "alarming" : ""}>{value}</strong>
    </>
  );
  return href ? (
    <a class="stat" href={href}>
      {content}
    </a>
  ) : (
    <div class="stat">{content}</div>
  );
}

export function Tabs({
  label,
  tabs,
  current,
  look = "tabs",
}: {
  label: string;
  tabs: [label: string, href: string][];
  current: string;
  look?: "tabs" | "segments";
}) {
  return (
    <nav class={look} aria-label={label}>
      {tabs.map(([name, href]) => (
        <a key={name} href={href} aria-current={name === current && "page"}>
          {name}
        </a>
      ))}
    </nav>
  );
}
