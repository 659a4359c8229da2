import { generateKeyPairSync } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { serve } from "./hub";

export const client = { id: "bitween", secret: "a secret+with/odd:characters" };

// The provider's own form loads a font from outside.
const form = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
  <form method="post"><label>Who <input name="who"></label><button>Continue</button></form>`;

/** A real OpenID provider, at which anyone in people logs in by name alone. */
export async function startProvider(redirectUrl: string, people: Record<string, object>) {
  const server = await serve((request, response) =>
    request.url?.startsWith("/interaction/") ? logIn(request, response) : provider.callback()(request, response),
  );
  // To a browser that is another site than the hub, so its rules for cookies apply.
  const issuer = server.url.replace("127.0.0.1", "localhost");
  const provider = new Provider(issuer, {
    clients: [{ client_id: client.id, client_secret: client.secret, redirect_uris: [redirectUrl] }],
    claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
    cookies: { keys: ["for tests only"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
  });

  async function logIn(request: IncomingMessage, response: ServerResponse) {
    if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(form);
    const accountId = new URLSearchParams(await text(request)).get("who");
    if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: client.id });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
  return { issuer, stop: server.stop };
}
