// What the server needs of the page to show requests and storage, and to mock in a pasted tab.

import { passwordsIn, unseenFields } from "../dom/secrets";
import { clip } from "../dom/tree";
import type { Handlers } from "../methods";
import type { Tracker } from "../step/tracker";
import type { Named, StorageResult } from "../wire.gen";
import { unlessDenied } from "./carry";

/** The most characters of one stored value, and of all. Even if all need escaping, they fit a message. */
const MAX_VALUE = 20_000;
const MAX_STORED = 300_000;

function storageOf({ win }: Tracker): StorageResult {
  let room = MAX_STORED;
  let omitted = 0;
  const entriesOf = (storage: Storage): Named[] =>
    Array.from({ length: storage.length }, (_, i) => storage.key(i) ?? "")
      .sort()
      .map((name) => ({ name: clip(name, 200), text: clip(storage.getItem(name) ?? "", MAX_VALUE) }))
      .filter(({ name, text }) => {
        const size = name.length + text.length + 20;
        const fits = size <= room;
        if (fits) room -= size;
        else omitted++;
        return fits;
      });
  const cookie = unlessDenied(() => win.document.cookie, "");
  const session = unlessDenied(() => entriesOf(win.sessionStorage), []);
  const local = unlessDenied(() => entriesOf(win.localStorage), []);
  return { cookie, local, session, omitted };
}

export function debugMethods(tracker: Tracker): Handlers<"passwords" | "storage" | "details" | "setMocks"> {
  const { page, network } = tracker;
  return {
    passwords: () => ({ values: passwordsIn(page.document), fields: unseenFields(page.document) }),
    storage: () => storageOf(tracker),
    details: ({ id }) => network.details?.of(id) ?? { sent: {}, received: {} },
    setMocks: ({ mocks }) => network.mocks.set(mocks),
  };
}
