// The program runs in several roles. ../pasted.go wraps it in a function, whose name and argument these are.
import type { install } from "../agent/agent";

export type Start =
  /** The self-contained snippet. */
  | { role: "paste"; port: number; keep: boolean; token: string }
  /** The loader, with the socket that the program came over. */
  | { role: "load"; port: number; keep: boolean; s: WebSocket }
  /** The keeper window, with the session's LinkState as JSON. */
  | { role: "keeper"; port: number; bridge: Window | null; state: string }
  /** A new document, whose keeper wants an agent made of that document's own built-ins. */
  | { role: "agent"; take(installer: typeof install): void };

declare const tabproofStart: Start;
declare function tabproofProgram(start: Start): void;

export const start: Start = tabproofStart;

/** Runs a copy of the program as code of `win`, and throws where its policy forbids that. */
export function runIn(win: Window, role: Start): void {
  const evaluate = Reflect.get(win, "eval") as (source: string) => typeof tabproofProgram;
  evaluate(`(${tabproofProgram})`)(role);
}

export function mayEvaluate(): boolean {
  try {
    return new Function("return true")() === true;
  } catch {
    return false;
  }
}
