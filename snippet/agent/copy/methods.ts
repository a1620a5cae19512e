// The methods through which the server reads stored checks.

import type { Win } from "../dom/tree";
import type { WindowHandlers } from "../methods";
import type { StorageItem } from "../wire.gen";
import { Copy } from "./copy";
import { FramedCopy } from "./frame";
import { itemsOf } from "./storage";

/** By the server's ID. The copy with none is this agent's own document. */
const copies = new Map<string, Copy | FramedCopy>();

/** Makes a copy of this agent's document or, when called again, confines a same-origin frame in it. */
export function becomeCopy(win: Win, session: StorageItem[]): void {
  if (!copies.has("")) copies.set("", new Copy(win, false, session));
  (copies.get("") as Copy).confine(win);
}

export const copyMethods: WindowHandlers<"copySession" | "copyOpen" | "copyLook" | "copyClose"> = {
  copySession: (win) => itemsOf(win, "sessionStorage"),
  copyOpen(win, params) {
    copies.set(params.id, new FramedCopy(win, params, () => copies.delete(params.id)));
  },
  copyLook: (_, { id, probes }) => copies.get(id)?.look(probes) ?? { problem: "the tab left its page meanwhile" },
  copyClose(_, { id }) {
    if (id) (copies.get(id) as FramedCopy | undefined)?.close();
  },
};
