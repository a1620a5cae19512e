// What the reading of a field's value holds besides the value, for the check that a fill makes of itself.
import { flatParent, is } from "../dom/tree";

/** The most that one box of a one-time code or a card number holds, and the most boxes. */
const MAX_PART = 8;
const MAX_BOXES = 16;
const MAX_CLIMB = 3;

/** `field` and the like boxes that follow it in its widget, or none if it is no such box. */
export function boxesFrom(field: Element): HTMLInputElement[] {
  if (!is(field, "input") || !field.value || field.value.length > MAX_PART) return [];
  for (let at = flatParent(field), level = 0; at && level < MAX_CLIMB; at = flatParent(at), level++) {
    const inputs = at.getElementsByTagName("input");
    if (inputs.length > MAX_BOXES) return [];
    const boxes = [...inputs].filter((box) => box.type === field.type && box.value.length <= MAX_PART);
    const index = boxes.indexOf(field);
    if (boxes.length >= 2 && index >= 0) return boxes.slice(index);
  }
  return [];
}

/** The values of those boxes, joined. */
export function spreadValue(field: Element): string[] | undefined {
  const boxes = boxesFrom(field);
  return boxes.length ? [boxes.reduce((joined, box) => joined + box.value, "")] : undefined;
}

/** Stands for a value that is too long to send: its length and its FNV-1a hash, as `digest` in verify makes them. */
export function digest(value: string): string {
  const text = value.replace(/\r\n?/g, "\n").replace(/\u00a0/g, " ");
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return `${text.length} ${hash >>> 0}`;
}
