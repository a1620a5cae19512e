// The requests, socket messages, logs and dialogs of one step, held until its next report.

import type { Cause, Causes, Scope } from "../trace/cause";
import { type Exchange, isWrite } from "../trace/network";
import type { Sockets } from "../trace/sockets";
import { type Dialog, type Log, type Report, type Request, ROUTINE_AFTER } from "../wire.gen";

const MAX_ERRORS = 20;
const MAX_LOGS = 10;
const MAX_REQUESTS = 400;
const MAX_DIALOGS = 20;
/** The characters of response bodies in one report. Even if all need escaping, it stays under the limit on a message. */
const MAX_BODIES = 128 * 1024;

export type Gathered = Pick<Report, "requests" | "channels" | "logs" | "logs_omitted" | "dialogs">;

export class Evidence {
  private readonly labels = new WeakMap<Exchange, Request["cause"]>();
  private readonly requests = new Map<string, Request>();
  private logs: Log[] = [];
  private dialogs: Dialog[] = [];
  private omitted = 0;
  private readonly counts = { thrown: 0, other: 0, dialogs: 0 };

  /** With `everything`, as for a step that only waits, the page's own requests count too. */
  constructor(
    private readonly causes: Causes,
    private readonly sockets: Sockets,
    private readonly scope: Scope,
    private readonly everything: boolean,
  ) {
    sockets.begin(scope);
  }

  /** Reports whether the exchange belongs to this step. */
  exchanged(exchange: Exchange, adopt = false): boolean {
    const { request, cause } = exchange;
    const label = this.labels.get(exchange) ?? (exchange.fresh || adopt ? this.labelOf(exchange) : undefined);
    if (!label) return false;
    this.labels.set(exchange, label);
    this.add({ ...request, cause: label, loading: (label === "action" && cause.scope.loading) || undefined });
    return label !== "background";
  }

  private labelOf({ request, cause, precedents }: Exchange): Request["cause"] | undefined {
    const label = this.causes.label(cause);
    if (label === "action") return label;
    if (this.everything) return "background";
    if (!isWrite(request)) return label === "unknown" ? label : undefined;
    // An autosave on an earlier timer may send what the action typed, and its failure must not be
    // missed. So any write counts, as of unknown cause, unless the page was sending the same before.
    const routine = precedents >= ROUTINE_AFTER[label] && cause.kind !== "follow";
    return routine || request.kind === "beacon" ? undefined : "unknown";
  }

  add(request: Request): void {
    if (this.requests.size < MAX_REQUESTS || isWrite(request)) this.requests.set(request.id, request);
  }

  /** Reports whether the log belongs to this step. */
  logged(log: Log, cause: Cause, usual: boolean): boolean {
    const label = this.causes.label(cause);
    if (label === "background" || (label === "unknown" && (usual || log.level !== "error"))) return false;
    const loading = cause.scope.loading || undefined;
    if (loading && log.level !== "error") return true;
    const kind = log.level === "error" ? "thrown" : "other";
    const room = ++this.counts[kind] <= (kind === "thrown" ? MAX_ERRORS : MAX_LOGS);
    // However many errors came before, one that was thrown must get through.
    if (room || (log.thrown && !this.logs.some((kept) => kept.thrown && !kept.loading)))
      this.logs.push({ ...log, cause: label, loading });
    else this.omitted++;
    return true;
  }

  answered(dialog: Dialog): void {
    if (this.counts.dialogs++ < MAX_DIALOGS) this.dialogs.push(dialog);
  }

  /** Right after `take`, this says that some requests did not fit, and are left for the next report. */
  get hasRequests(): boolean {
    return this.requests.size > 0;
  }

  take(): Gathered {
    const gathered: Gathered = {};
    let bodies = 0;
    for (const [id, request] of this.requests) {
      bodies += request.body?.length ?? 0;
      if (bodies > MAX_BODIES) break;
      gathered.requests ??= [];
      gathered.requests.push(request);
      this.requests.delete(id);
    }
    const channels = this.sockets.take(this.scope, MAX_BODIES - bodies);
    if (channels.length) gathered.channels = channels;
    if (this.logs.length) gathered.logs = this.logs;
    if (this.omitted) gathered.logs_omitted = this.omitted;
    if (this.dialogs.length) gathered.dialogs = this.dialogs;
    [this.logs, this.dialogs, this.omitted] = [[], [], 0];
    return gathered;
  }
}
