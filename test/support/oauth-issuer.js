import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "./http-servers.js";

/** An OAuth issuer that grants client credentials to one client. `tokens` maps each live token to the form that asked for it. */
export async function startIssuer({ clientId, clientSecret, metadata = {}, encode = encodeURIComponent }) {
  const tokens = new Map();
  const issuer = await listen(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/.well-known/oauth-authorization-server") {
      return answer(200, {
        issuer: issuer.origin,
        authorization_endpoint: `${issuer.origin}/authorize`,
        token_endpoint: `${issuer.origin}/token`,
        response_types_supported: ["code"],
        grant_types_supported: ["client_credentials"],
        token_endpoint_auth_methods_supported: ["client_secret_basic"],
        ...metadata,
      });
    }
    if (request.url !== "/token") return answer(404, {});
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const { authorization } = request.headers;
    // A careless issuer, which repeats what it was sent.
    if (
      authorization !== `Basic ${btoa([clientId, clientSecret].map(encode).join(":"))}` ||
      form.grant_type !== "client_credentials"
    )
      return answer(401, { error: "invalid_client", error_description: `Unknown client: ${authorization}` });
    const token = `token-${randomUUID()}`;
    tokens.set(token, form);
    return answer(200, { access_token: token, token_type: "Bearer", expires_in: 3600 });
  });
  return { ...issuer, tokens };
}
