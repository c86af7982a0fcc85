export interface Server {
  name: string;
  schema_status: string;
  drift_at: string | null;
  approved: string | null;
  observed: string | null;
  changes: unknown[];
  approval: "lock" | "first-use" | "local-approval" | null;
  approved_by: string | null;
  quarantine: { by: "lock" | "local"; reason: string; at?: string } | null;
  served: boolean;
  held: boolean;
  mode: string;
  tools: number;
  code: "pinned" | "unpinned";
  sandbox: (Partial<Record<"read" | "write" | "hide" | "network", string[]>> & { optional?: boolean }) | null;
  error: string | null;
  /** The changes, rendered and escaped by the gateway. */
  html?: string;
}

export interface Overview {
  replica: string;
  token: { name: string; role: string };
  servers: Server[];
}

export type AuditLine = { time: string; event: string; server: string } & Record<string, string | number | undefined>;

export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The token lasts as long as the tab. No cookie holds it, so no other webApp can make the browser send it. */
export const token = {
  get: (): string | null => sessionStorage.getItem("token"),
  set: (secret: string): void => sessionStorage.setItem("token", secret),
  forget: (): void => sessionStorage.removeItem("token"),
};

export async function request(path: string, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${token.get()}` };
  const response = await fetch(
    `admin/${path}`,
    body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers },
  );
  if (!response.ok) throw new Refused(response.status, ((await response.json()) as { error: string }).error);
  return response;
}

export async function read<T>(path: string): Promise<T> {
  return (await (await request(path)).json()) as T;
}
