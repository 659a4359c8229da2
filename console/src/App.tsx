import { useEffect, useState } from "preact/hooks";
import { Entrance } from "./access/Entrance";
import { loginLost, read, send } from "./api/client";
import { Shell } from "./Shell";
import { useQuery } from "./state/query";
import { CurrentAccount, type Session } from "./state/session";
import { useUrl } from "./state/url";
import { Loaded } from "./ui/Loaded";

export function App() {
  const { path } = useUrl();
  const query = useQuery("session", async (signal) => read<Session>(await send("get", "/auth/session", { signal })));
  const [session, setSession] = useState<Session>();
  // Once the session is known, a hub that does not answer is each page's to report.
  if (!session && query.data) setSession(query.data);
  useEffect(() => addEventListener(loginLost, () => setSession((lost) => lost && { ...lost, account: undefined })), []);
  if (!session) return <Loaded query={query}>{() => null}</Loaded>;
  if (!session.account || path === "/setup" || path === "/login")
    return <Entrance session={session} onEntered={setSession} />;
  return (
    <CurrentAccount.Provider value={session.account}>
      <Shell />
    </CurrentAccount.Provider>
  );
}
