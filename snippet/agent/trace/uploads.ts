// Where an upload's files end up. A button may open the chooser of an input that
// is hidden or not in the page at all, and pages often empty it once they have read it.
import { eventTarget, is } from "../dom/tree";
import type { Reading } from "../wire.gen";
import { apply, type Realm } from "./realm";

export const isFileInput = (element: Element): element is HTMLInputElement =>
  is(element, "input") && element.type === "file";

const handed = new WeakMap<Element, string[]>();

const namesOf = (files: FileList | null | undefined): string[] => [...(files ?? [])].map((file) => file.name);

/** The files that an element holds. An input that was emptied has their names, but no value. */
export function filesOf(element: Element): Reading | null {
  if (!isFileInput(element)) {
    const values = handed.get(element);
    return values ? { value: values.join(", "), values } : null;
  }
  const values = namesOf(element.files);
  return { value: values.join(", "), values: values.length ? values : handed.get(element) };
}

export const forgetFiles = (element: Element): void => void handed.delete(element);

/** The element that an upload step acts on. */
interface Recipient {
  element(): Element | null;
  /** Makes the step be about the input that took the files. */
  become(input: Element): void;
}

/**
 * `uploading` gives the subject of the step, if that is an upload. `heard` is given the events of
 * the input whose chooser it opens: if that is not in the page, they never reach the window.
 */
export function trackUploads(realm: Realm, uploading: () => Recipient | null, heard: (event: Event) => void): void {
  const changed = (event: Event): void => {
    const input = eventTarget(event) as Element;
    if (!isFileInput(input) || !input.files?.length) return;
    uploading()?.become(input);
    handed.set(input, namesOf(input.files));
  };
  realm.listen("input change", (event) => uploading() && changed(event));
  realm.listen<DragEvent>("drop", ({ dataTransfer }) => {
    const zone = uploading()?.element();
    if (zone) handed.set(zone, namesOf(dataTransfer?.files));
  });
  const received = (event: Event): void => {
    if (!uploading()) return;
    heard(event);
    changed(event);
  };
  for (const [owner, method] of [
    ["EventTarget", "dispatchEvent"],
    ["HTMLElement", "click"],
    ["HTMLInputElement", "showPicker"],
  ] as const) {
    realm.wrap<Element>(realm.prototypeOf(owner), method, (original, self, args) => {
      if (uploading() && self && isFileInput(self))
        for (const type of ["input", "change"]) self.addEventListener(type, received, { capture: true, once: true });
      return apply(original, self, args);
    });
  }
}
