// What a sweep needs from the page between two clicks.
import type { Win } from "./agent";

export const sweepMethods: Record<string, (win: Win, params: never) => unknown> = {};
