// Moves a page's state from a pasted tab to managed Chrome.
import type { Win } from "./agent";

export const carryMethods: Record<string, (win: Win, params: never) => unknown> = {};
