// The rule that makes the dashboard safe to click: a button acts only if the person can have meant
// it. Questions arrive and rows leave at any time, and the button that takes another's place may
// approve a payment. The rule holds for every button, unless it has the class "harmless".

import { h } from "./dom";

/** How long a button must have stood still, with its label, before it acts. It also spans a double click. */
const settleMS = 500;
const surveyMS = 100;
const noticeMS = 2500;
/** A button, or a pointer, that has moved by no more pixels than this is where it was. */
const slack = 4;

const acting = "button:not(.harmless)";
const clickable = "button, a, summary, label, input, select";

interface Sighting {
  x: number;
  y: number;
  label: string;
  covered: boolean;
  /** When it last appeared, moved or came out from under something. */
  movedAt: number;
  /** When it last acted or changed its label, which counts for the keyboard too. */
  changedAt: number;
}

const sightings = new WeakMap<Element, Sighting>();
/** Where the pointer last came to rest, what was under it then, and its label if the person has pressed it since. */
let aim: { x: number; y: number; at: Element | null; pressed?: string } | undefined;
let notice: HTMLElement | undefined;

const labelOf = (element: Element): string => element.textContent ?? "";
const apart = (a: { x: number; y: number }, b: { x: number; y: number }): boolean =>
  Math.hypot(a.x - b.x, a.y - b.y) > slack;

function look(button: Element): Sighting {
  const { x, y, width, height } = button.getBoundingClientRect();
  const covered = !button.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  const [label, now] = [labelOf(button), performance.now()];
  const seen = sightings.get(button) ?? { x, y, label, covered, movedAt: now, changedAt: now };
  if (apart(seen, { x, y }) || seen.covered !== covered) Object.assign(seen, { x, y, covered, movedAt: now });
  if (seen.label !== label) Object.assign(seen, { label, changedAt: now });
  sightings.set(button, seen);
  return seen;
}

let surveyed: Element[] = [];

// A timer sees every cause of a move, such as a picture that has loaded, where an observer would see only some.
function survey(): void {
  const shown = document.hidden ? [] : [...document.querySelectorAll(acting)];
  // A view keeps its buttons while it is away, and they come back as new ones.
  for (const button of surveyed) if (!shown.includes(button)) sightings.delete(button);
  surveyed = shown;
  shown.forEach(look);
}

function takeAim({ x, y, target }: MouseEvent): void {
  const at = target instanceof Element ? target.closest(clickable) : null;
  aim = { x, y, at };
}

function follow(event: PointerEvent): void {
  if (!aim || apart(aim, event)) takeAim(event);
}

function judge(event: MouseEvent): void {
  const button = event.target instanceof Element ? event.target.closest(acting) : null;
  if (!button) return;
  const [seen, now] = [look(button), performance.now()];
  const byPointer = event.detail > 0;
  // However long ago Approve came under a pointer that rests on Enable, the click was for Enable. But
  // someone who has pressed Approve may leave the pointer there for the next question.
  const swapped = byPointer && !!aim?.at && aim.at !== button && aim.pressed !== labelOf(button);
  const moved = byPointer && now - seen.movedAt < settleMS;
  const repeated = event.detail > 1;
  if (byPointer && !repeated) takeAim(event);
  if (swapped || moved || repeated || now - seen.changedAt < settleMS) {
    event.preventDefault();
    event.stopPropagation();
    if (!repeated) explain(button);
  } else {
    seen.changedAt = now;
    if (aim?.at === button) aim.pressed = seen.label;
    notice?.remove();
  }
}

function explain(button: Element): void {
  const { right, bottom, top } = button.getBoundingClientRect();
  const text = `“${labelOf(button)}” had just moved or changed, so nothing was done. Press it again if you mean it.`;
  const shown = h("p", { class: "note ambiguous ignored", role: "alert" }, text);
  notice?.remove();
  notice = shown;
  shown.addEventListener("click", () => shown.remove());
  // A modal dialog lies above all the rest.
  (button.closest("dialog") ?? document.body).append(shown);
  const [gap, { offsetWidth, offsetHeight }] = [8, shown];
  shown.style.left = `${Math.max(gap, right - offsetWidth)}px`;
  shown.style.top = `${bottom + gap + offsetHeight < innerHeight ? bottom + gap : top - gap - offsetHeight}px`;
  setTimeout(() => shown.remove(), noticeMS);
}

export function guardClicks(): void {
  setInterval(survey, surveyMS);
  document.addEventListener("visibilitychange", survey);
  document.addEventListener("pointermove", follow, true);
  // On a touch screen, no pointermove comes before the press.
  document.addEventListener("pointerdown", follow, true);
  document.addEventListener("click", judge, true);
  // Enter, held down, would press Enable and Disable in turn.
  document.addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
    true,
  );
}
