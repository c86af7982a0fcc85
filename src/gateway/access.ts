import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { attempt, Failure } from "../base/failure.js";
import { expand } from "../base/variables.js";
import { describeMistake, formatMistakes } from "../config/formats.js";
import type { Role } from "../config/settings.js";
import type { Runtime } from "../enforcer/runtime.js";

export interface Bearer {
  name: string;
  who: string;
  role: Role;
  /** Stands for the secret: a token that is given another one is another token. */
  id: string;
}

export interface Denial {
  status: 401 | 403;
  message: string;
}

const SHORTEST_SECRET = 16;
const ANYONE: Bearer = { name: "anyone", who: "*", role: "agent", id: "" };

/** An admin's token calls no tool, so that nobody has a reason to hand one to an agent. */
const GRANTS: Record<Role, readonly Role[]> = {
  agent: ["agent"],
  viewer: ["viewer"],
  developer: ["viewer", "developer"],
};

/** Who may use the gateway, as the lock in force has it. */
export class Access {
  /** A viewer's secret for this run. It works while the lock has no token for people. */
  readonly consoleSecret = randomBytes(24).toString("base64url");
  readonly #runtime: Runtime;
  readonly #isExposed: boolean;
  #tokens: (Bearer & { hash: Buffer })[] = [];
  #roles = new Set<Role>();
  /** By id, the name of the first token with that secret. */
  readonly #owners = new Map<string, string>();

  constructor(runtime: Runtime, isExposed: boolean) {
    this.#runtime = runtime;
    this.#isExposed = isExposed;
    const [fault] = this.reload();
    if (fault) throw fault;
  }

  get needsAgentToken(): boolean {
    return this.#isExposed || this.isConfigured("agent");
  }

  get usesConsoleSecret(): boolean {
    return !this.isConfigured("viewer") && !this.isConfigured("developer");
  }

  isConfigured(role: Role): boolean {
    return this.#roles.has(role);
  }

  /** Reads the tokens again. One that cannot be used admits nobody, but its routes stay shut. */
  reload(): Failure[] {
    const { gateway = {} } = this.#runtime.locks.current();
    const [mistake] = formatMistakes("gateway", gateway);
    if (mistake) {
      this.#tokens = [];
      this.#roles = new Set(["agent", "viewer"]);
      return [
        new Failure(
          "broken-file",
          `the gateway settings in the lock are not valid (${describeMistake(mistake)}); upgrade mcp-baseline, or compile the lock again`,
        ),
      ];
    }
    const { tokens = [] } = gateway;
    this.#roles = new Set(tokens.map(({ role }) => role));
    this.#tokens = [];
    this.#owners.clear();
    if (this.usesConsoleSecret) this.#add("console", "viewer", this.consoleSecret);
    return tokens.flatMap(({ name, role, secret }) => {
      const fault = attempt(() => this.#add(name, role, expand(secret, this.#runtime.env).trim()));
      return fault ? [new Failure(fault.code, `the gateway token "${name}" cannot be used: ${fault.message}`)] : [];
    });
  }

  admit(authorization: string | undefined, role: Role): Bearer | Denial {
    if (role === "agent" && !this.needsAgentToken) return ANYONE;
    const hash = hashOf(/^Bearer +(.+)$/i.exec(authorization ?? "")?.[1] ?? "");
    const [token] = this.#tokens.filter((candidate) => timingSafeEqual(candidate.hash, hash));
    if (!token)
      return { status: 401, message: `send a token of the role ${role}, as the header Authorization: Bearer …` };
    return GRANTS[token.role].includes(role)
      ? token
      : { status: 403, message: `this needs a token of the role ${role}` };
  }

  isStillAgent({ id }: Bearer): boolean {
    return this.needsAgentToken
      ? this.#tokens.some((token) => token.id === id && token.role === "agent")
      : id === ANYONE.id;
  }

  #add(name: string, role: Role, secret: string): undefined {
    if (secret.length < SHORTEST_SECRET)
      throw new Failure(
        "weak-token",
        `its secret is shorter than ${SHORTEST_SECRET} characters; make one with: openssl rand -hex 32`,
      );
    const hash = hashOf(secret);
    const id = hash.toString("hex");
    const twin = this.#owners.get(id);
    if (twin !== undefined) {
      this.#tokens = this.#tokens.filter((token) => token.id !== id);
      throw new Failure("weak-token", `it has the same secret as "${twin}"; give each its own`);
    }
    this.#owners.set(id, name);
    this.#tokens.push({ name, who: `token:${name}`, role, hash, id });
    return undefined;
  }
}

/** Hashes have one length, so comparing them tells nothing of a secret's. */
function hashOf(secret: string): Buffer {
  return createHash("sha256").update(secret).digest();
}
