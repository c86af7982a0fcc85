import { resourceOf } from "../auth/addresses.js";
import { ClientCredentials } from "../auth/client-credentials.js";
import { Failure } from "../base/failure.js";
import { expand } from "../base/variables.js";
import type { Dial } from "../protocol/channel.js";
import type { Remote } from "../protocol/http-client.js";
import { HttpChannel } from "../protocol/http.js";
import { SseChannel } from "../protocol/sse.js";
import type { LaunchContext } from "./context.js";
import type { RemoteLaunch } from "./launch.js";

export function prepareRemote(launch: RemoteLaunch, { env, secrets }: LaunchContext): Dial {
  const value = (template: string): string => expand(template, env);
  const { oauth } = launch;
  const address = value(launch.url);
  const remote: Remote = {
    url: toHttpUrl(address, launch.url),
    // A token that was stored from a file often ends in a line break, which no header can hold.
    headers: Object.fromEntries(
      Object.entries(launch.headers).map(([name, template]) => [name.toLowerCase(), value(template).trim()]),
    ),
    credentials:
      oauth &&
      new ClientCredentials(
        {
          clientId: value(oauth.clientId),
          clientSecret: value(oauth.clientSecret),
          issuer: value(oauth.issuer),
          scope: oauth.scope && value(oauth.scope),
          resource: resourceOf(address),
        },
        { env, secrets },
      ),
    env,
  };
  return (events) => new (launch.transport === "sse" ? SseChannel : HttpChannel)(remote, events);
}

function toHttpUrl(url: string, template: string): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new Failure("bad-url", `${template} does not give an http or https URL`);
}
