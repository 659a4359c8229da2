import { useState } from "preact/hooks";
import { read, send } from "../api/client";
import logo from "../logo.svg";
import { useAction } from "../state/action";
import type { Session } from "../state/session";
import { href, useUrl } from "../state/url";
import { Input } from "../ui/inputs";
import { Notice, useTitle } from "../ui/layout";
import { Failure } from "../ui/Loaded";

/** Stands in for the page that was asked for, so that a shared link opens after the login. */
export function Entrance({ session, onEntered }: { session: Session; onEntered: (session: Session) => void }) {
  const url = useUrl();
  const action = useAction();
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const token = url.path === "/setup" ? location.hash.slice(1) : "";
  const isOwnPage = url.path === "/setup" || url.path === "/login";
  const title = token
    ? session.needsSetup
      ? "Create the first account"
      : "Set an administrator's password"
    : "Log in";
  useTitle(title);
  const enter = (event: Event) => {
    event.preventDefault();
    action.run(async () => {
      const response = await (token
        ? send("post", "/auth/setup", { body: { token, name, password } })
        : send("post", "/auth/login", { body: { name, password } }));
      onEntered(await read<Session>(response));
      if (isOwnPage) url.go("/", true);
    });
  };
  return (
    <main class="entrance">
      <form class="card" onSubmit={enter}>
        <div class="brand">
          <img src={logo} alt="" />
          Bitween
        </div>
        <h1>{title}</h1>
        {url.path === "/login" && <Failure error={url.get("error")} />}
        {session.needsSetup && !token ? (
          <Notice>
            There is no account yet. Open the link that <code>bitween serve</code> printed when it started.
          </Notice>
        ) : (
          <>
            <Input required label="Name" autocomplete="username" value={name} onChange={setName} />
            <Input
              required
              label="Password"
              type="password"
              autocomplete={token ? "new-password" : "current-password"}
              value={password}
              onChange={setPassword}
            />
            <Failure error={action.error} />
            <button class="primary" aria-disabled={action.busy}>
              {token ? "Save and log in" : "Log in"}
            </button>
          </>
        )}
        {session.oidc && !token && (
          <a
            class="button"
            target="_top"
            href={href("/auth/oidc/start", { return: isOwnPage ? "/" : location.pathname + location.search })}
          >
            Log in with single sign-on
          </a>
        )}
        {!token && (
          <p class="hint">
            Locked out? Run <code>bitween account recover NAME</code> on the server.
          </p>
        )}
      </form>
    </main>
  );
}
