import { discoverAuthorizationServerMetadata, fetchToken } from "@modelcontextprotocol/sdk/client/auth.js";
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Failure, messageOf } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import type { Oauth } from "../../schema/config.js";

const TIMEOUT_MS = 30_000;

/** The client credentials grant. Only the pinned issuer is asked for the token endpoint: the MCP server could name its own. */
export async function fetchAccessToken({ issuer, ...client }: Oauth, resource: URL, secrets: Secrets): Promise<string> {
  secrets.add(Buffer.from(`${client.clientId}:${client.clientSecret}`).toString("base64"), "[client credentials]");
  try {
    const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
    if (!metadata) throw new Error("it publishes no authorization server metadata");
    if (withoutEndSlash(metadata.issuer) !== withoutEndSlash(issuer))
      throw new Error("its metadata names another issuer");
    const provider = new ClientCredentialsProvider({ ...client, expectedIssuer: issuer });
    const { access_token } = await fetchToken(provider, issuer, {
      metadata,
      resource: resource.origin + resource.pathname,
      fetchFn,
    });
    secrets.add(access_token, "[access token]");
    return access_token;
  } catch (error) {
    throw new Failure(
      "oauth",
      `got no token from the issuer ${issuer}: ${messageOf(error) || "it refused the client"}; check the oauth settings`,
    );
  }
}

function fetchFn(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
}

function withoutEndSlash(url: string): string {
  return url.replace(/\/$/, "");
}
