// Giving files to a file input, to a button that opens a chooser, or to a drop zone.
import { eventTarget, is, windowOf } from "../../dom/tree";
import { isFileInput } from "../../trace/uploads";
import { Transfer } from "./drag";
import { announceChange, type Pause, withMethods } from "./elements";
import { click, Mouse, type Spot } from "./pointer";

interface Upload {
  name: string;
  type: string;
  base64: string;
}

/** How long a click may take to open a chooser. */
const CHOOSER_MS = 500;
const CHOOSER_LOOK_MS = 25;

export async function upload(element: Element, uploads: Upload[], pause: Pause): Promise<void> {
  const view = windowOf(element);
  const box = element.getBoundingClientRect();
  const spot = { element, x: box.x + box.width / 2, y: box.y + box.height / 2 };
  const control = is(element, "label") ? element.control : element;
  const input = control && isFileInput(control) ? control : await chooserOpenedBy(spot, pause);

  const transfer = new Transfer(new Mouse(), element);
  for (const { name, type, base64 } of input && !input.multiple ? uploads.slice(0, 1) : uploads) {
    const binary = view.atob(base64);
    const bytes = new view.Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    transfer.data.items.add(new view.File([bytes], name, { type }));
  }
  if (input) {
    input.files = transfer.data.files;
    announceChange(input);
  } else {
    transfer.drop(spot);
  }
}

/** Clicks, and returns the input whose chooser would have opened. It need not be in the document. */
async function chooserOpenedBy(spot: Spot, pause: Pause): Promise<HTMLInputElement | undefined> {
  const view = windowOf(spot.element);
  let opened: HTMLInputElement | undefined;
  const intercept = (event: Event) => {
    const target = eventTarget(event) as Element;
    if (!target || !isFileInput(target)) return;
    opened = target;
    event.preventDefault();
  };
  const { click: nativeClick } = view.HTMLElement.prototype;
  const { showPicker } = view.HTMLInputElement.prototype;
  const clicks = {
    click(this: HTMLElement) {
      this.addEventListener("click", intercept);
      nativeClick.call(this);
      this.removeEventListener("click", intercept);
    },
  };
  const pickers = {
    showPicker(this: HTMLInputElement) {
      if (this.type === "file") opened = this;
      else showPicker.call(this);
    },
  };
  view.addEventListener("click", intercept, true);
  try {
    await withMethods<HTMLElement>(view.HTMLElement.prototype, clicks, () =>
      withMethods<HTMLInputElement>(view.HTMLInputElement.prototype, pickers, async () => {
        await click(spot, "left", 1, [], pause);
        for (let waited = 0; !opened && waited < CHOOSER_MS; waited += CHOOSER_LOOK_MS) await pause(CHOOSER_LOOK_MS);
      }),
    );
  } finally {
    view.removeEventListener("click", intercept, true);
  }
  return opened;
}
