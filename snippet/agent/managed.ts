// The entry point for a CDP connection, which runs it in every frame.
import { install, type Win } from "./agent";

const globals = window as unknown as Record<string, unknown>;
const push = globals.__tabproofPush as (json: string) => void;
const agent = install(window as Win, { push, early: true, alone: false });
Object.defineProperty(window, "__tabproof", {
  configurable: true,
  value: { call: agent.call, element: (n: number) => document.querySelectorAll("iframe,input")[n] },
});
agent.hello();
