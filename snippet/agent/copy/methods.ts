// The methods through which the server reads stored checks.

import type { Win } from "../dom/tree";
import type { WindowHandlers } from "../methods";
import type { StorageItem } from "../wire.gen";
import { Copy } from "./copy";
import { FramedCopy } from "./frame";
import { itemsOf } from "./storage";
import { cookiesOf, renewTokens } from "./tokens";

/** By the server's ID. The copy with none is this agent's own document. */
const copies = new Map<string, Copy | FramedCopy>();

/** Makes a copy of this agent's document or, when called again, confines a same-origin frame in it. */
export function becomeCopy(win: Win, session: StorageItem[]): void {
  if (!copies.has("")) copies.set("", new Copy(win, false, session));
  (copies.get("") as Copy).confine(win);
}

/** The tab's cookies as the last copy began to load. */
let cookies = new Map<string, string>();

export const copyMethods: WindowHandlers<"copySession" | "copyOpen" | "copyLook" | "copyClose"> = {
  copySession(win) {
    cookies = cookiesOf(win.document);
    return itemsOf(win, "sessionStorage");
  },
  copyOpen(win, params) {
    cookies = cookiesOf(win.document);
    copies.set(params.id, new FramedCopy(win, params, () => copies.delete(params.id)));
  },
  copyLook: (_, look) => copies.get(look.id)?.look(look) ?? { problem: "the tab left its page meanwhile" },
  copyClose(win, { id, tokens }) {
    if (id) (copies.get(id) as FramedCopy | undefined)?.close();
    renewTokens(win.document, tokens ?? [], cookies);
  },
};
