import { bearer, lock } from "./session";
import type { Pictures } from "./trace";

/** A request that failed. fields says what is wrong with each part of a form. */
export class RequestError extends Error {
  readonly fields: Record<string, string>;

  constructor(hint: string, fields: Record<string, string> = {}) {
    super(hint);
    this.fields = fields;
  }
}

export const message = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const readTimeoutMS = 15_000;

export async function send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const authorization = bearer();
  if (!authorization) throw new RequestError("This tab is not signed in.");
  const reply = await fetch(path.startsWith("/") ? path : `/api/dashboard/${path}`, {
    method,
    headers: { Authorization: authorization, "Content-Type": "application/json" },
    body: body ? JSON.stringify(body) : null,
    signal: signal ?? (method === "GET" ? AbortSignal.timeout(readTimeoutMS) : null),
  }).catch(() => {
    throw new RequestError(signal?.aborted ? "Stopped." : "tabproof is not answering. Is it still running?");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) lock("signed-out");
  const problem: { hint?: string; fields?: Record<string, string> } = await reply.json().catch(() => ({}));
  throw new RequestError(problem.hint ?? `tabproof answered ${reply.status}.`, problem.fields);
}

export async function get<T>(path: string): Promise<T> {
  return (await send("GET", path)).json();
}

export async function post<T>(path: string, body: object = {}, signal?: AbortSignal): Promise<T> {
  return (await send("POST", path, body, signal)).json();
}

/** Keeps a slow reply from overwriting a newer one: a reply is dropped if a later request's was applied. */
export class Freshest {
  private started = 0;
  private applied = 0;

  async apply<T>(reply: Promise<T>, use: (value: T) => void): Promise<void> {
    const turn = ++this.started;
    const value = await reply;
    if (turn < this.applied) return;
    this.applied = turn;
    use(value);
  }

  /** Drops every reply that is still on its way. */
  outdate(): void {
    this.applied = ++this.started;
  }
}

// An img cannot send the key, so the picture is fetched for it.
export const pictures: Pictures = async (entry) => {
  const blob = await (await send("GET", `traces/${entry.run}/screenshots/${entry.screenshot}`)).blob();
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
};
