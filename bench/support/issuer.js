// As much of an OpenID provider as the gateway asks for: its metadata and its keys.
import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const keys = [await exportJWK(publicKey)];
  const server = createServer((_request, response) =>
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ issuer, jwks_uri: issuer, keys })),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const [issuer, audience] = [`http://127.0.0.1:${server.address().port}`, "https://mcp.example.com"];
  const tokenFor = (sub, groups) =>
    new SignJWT({ iss: issuer, aud: audience, sub, groups })
      .setProtectedHeader({ alg: "RS256" })
      .setExpirationTime("1h")
      .sign(privateKey);
  return { oidc: { issuer, audience }, tokenFor };
}
