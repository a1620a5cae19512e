// Dragging: HTML drag and drop where the source is draggable, and else plain pointer moves.
import { windowOf } from "../../dom/tree";
import { ancestry, type Pause } from "./elements";
import { again, Mouse, type Spot } from "./pointer";

const STEPS = 8;
const STEP_MS = 10;
/** Sortable lists look where the pointer is every 50 ms or so. */
const REST_MS = 120;

export function drag(from: Spot, to: Spot, pause: Pause): Promise<void> {
  const mouse = new Mouse();
  return mouse.capturing(from.element, async () => {
    mouse.move(from);
    await pause(0);
    const allowed = mouse.down(from, "left", 1);
    await pause(0);
    // Libraries make the source draggable only once it is pressed.
    const source = allowed ? ancestry(from.element).find((element) => (element as HTMLElement).draggable) : undefined;
    if (source) {
      const transfer = new Transfer(mouse, source);
      if (transfer.fire({ ...from, element: source }, "dragstart")) {
        mouse.fire(from, "pointercancel", { cancelable: false });
        await travel(from, to, pause, (spot) => {
          transfer.fire({ ...spot, element: source }, "drag");
          transfer.over(spot);
        });
        transfer.drop(again(to));
        await pause(0);
        transfer.fire({ ...to, element: source }, "dragend");
        return;
      }
    }
    await travel(from, to, pause, (spot) => mouse.move(spot));
    mouse.up(again(to), "left", 1);
  });
}

async function travel(from: Spot, to: Spot, pause: Pause, visit: (spot: Spot) => void): Promise<void> {
  // Coordinates in two documents cannot be interpolated, so a drag into another frame jumps straight to its end.
  const start = from.element.ownerDocument === to.element.ownerDocument ? from : to;
  for (let step = 1; step <= STEPS; step++) {
    await pause(STEP_MS);
    const between = (a: number, b: number) => a + ((b - a) * step) / STEPS;
    visit(again({ element: to.element, x: between(start.x, to.x), y: between(start.y, to.y) }));
  }
  await pause(REST_MS);
  visit(again(to));
  await pause(0);
}

/** One drag-and-drop operation. */
export class Transfer {
  readonly data: DataTransfer;
  private current: Element | null = null;
  private accepted = false;

  constructor(
    private readonly mouse: Mouse,
    source: Element,
  ) {
    this.data = new (windowOf(source).DataTransfer)();
    // On a DataTransfer made by script, Chromium ignores writes to these two.
    Object.defineProperties(this.data, {
      effectAllowed: { value: "all", writable: true },
      dropEffect: { value: "none", writable: true },
    });
  }

  fire(spot: Spot, type: string, relatedTarget: Element | null = null): boolean {
    const view = spot.element.ownerDocument.defaultView;
    if (!view) return false;
    const event = new view.DragEvent(type, { ...this.mouse.init(spot), relatedTarget });
    // Firefox would give each event a copy.
    Object.defineProperty(event, "dataTransfer", { value: this.data });
    return spot.element.dispatchEvent(event);
  }

  over(spot: Spot): void {
    if (spot.element !== this.current) {
      this.fire(spot, "dragenter", this.current);
      if (this.current) this.fire({ ...spot, element: this.current }, "dragleave", spot.element);
      this.current = spot.element;
    }
    this.setEffect(/^(copy|link)/.exec(this.data.effectAllowed)?.[0] ?? "move");
    this.accepted = !this.fire(spot, "dragover") && this.data.dropEffect !== "none";
  }

  /** Drops only where the page said that it would take a drop. */
  drop(spot: Spot): void {
    if (spot.element !== this.current) this.over(spot);
    if (!this.accepted) this.setEffect("none");
    this.fire(spot, this.accepted ? "drop" : "dragleave");
  }

  private setEffect(effect: string): void {
    this.data.dropEffect = effect as DataTransfer["dropEffect"];
  }
}
