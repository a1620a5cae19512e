// Tells the connection that a person is using the tab, so that it leaves their dialogs to them.

import type { Realm } from "../trace/realm";
import { TOUCHED } from "../wire.gen";
import type { Tracker } from "./tracker";
import type { Watch } from "./watch";

/** Real input is a person's if no step is acting. A step's own input thus costs no message. */
export function reportTouches(realm: Realm, tracker: () => Tracker<Watch> | undefined, push: (text: string) => void) {
  realm.listen("pointerdown keydown", (event) => {
    const { watch, clock } = tracker() ?? {};
    const acting = watch?.terms.action && clock && clock.now() < watch.deadline;
    if (event.isTrusted && !acting) push(TOUCHED);
  });
}
