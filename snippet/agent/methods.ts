// The types of the agent's methods, so that tsc holds each to what the server sends and expects.
import type { Win } from "./dom/tree";
import type { Methods } from "./wire.gen";

type Result<Name extends keyof Methods> = Methods[Name]["result"] | Promise<Methods[Name]["result"]>;

export type Handlers<Names extends keyof Methods> = {
  [Name in Names]: (params: Methods[Name]["params"]) => Result<Name>;
};

/** Methods that work on a window, and need nothing else of the agent. */
export type WindowHandlers<Names extends keyof Methods> = {
  [Name in Names]: (win: Win, params: Methods[Name]["params"]) => Result<Name>;
};
