// What a form's markup and layout say about its fields.
import { fieldValue, nameOf, referenced, takesText } from "../dom/aria";
import { lineOf } from "../dom/text";
import { attr, is, quote, squeeze } from "../dom/tree";
import { look } from "../dom/visible";
import { groupOf, inferLabel } from "./label";
import { around, boxOf, type Item, isAnothers, isNote, placeOf, rectOf } from "./layout";

const MAX_NOTE = 160;
const MAX_OPTIONS = 12;
/** How far from its field, in pixels, a hint or a message may be. */
const NOTE_GAP = 60;

/** The states that form mode adds to a field's line. None holds what was typed. */
export function fieldDetails(field: Element): string[] {
  const details: string[] = [];
  const add = (name: string, text: string | undefined): void => {
    if (text) details.push(`${name} ${quote(text, MAX_NOTE)}`);
  };
  const group = groupOf(field);
  if (is(field, "input") || is(field, "textarea") || is(field, "select")) details.push(`type=${field.type}`);
  if (field.hasAttribute("required") || [field, group].some((at) => at && attr(at, "aria-required") === "true"))
    details.push("required");
  for (const bound of ["min", "max", "maxlength"]) add(bound, attr(field, bound));
  if (is(field, "select")) details.push(optionsOf(field));
  add("group", group ? nameOf(group) : "");
  if (!nameOf(field)) add("beside", inferLabel(field)?.beside);
  const { help, error } = notesOf(field);
  add("help", withoutValue(help, field));
  add("error", withoutValue(error, field));
  return details;
}

function optionsOf(select: HTMLSelectElement): string {
  const shown = [...select.options].slice(0, MAX_OPTIONS).map((option) => quote(option.label, 30));
  const left = select.options.length - shown.length;
  return `options [${shown.join(", ")}${left ? `, ${left} more` : ""}]`;
}

/** A field's help and its validation message: those that the markup ties to it, or else those beside it. */
function notesOf(field: Element): { help: string; error: string } {
  const near = notesNear(field);
  const nearby = (kind: Item["kind"]): string =>
    near.flatMap((item) => (item.kind === kind ? item.text : [])).join(" ");
  const words = (sources: Element[]): string =>
    squeeze(
      sources
        .map((source) => (look(source).gone ? source.textContent : lineOf(source, { spoken: true, limit: MAX_NOTE })))
        .join(" "),
    );

  const described = referenced(field, "aria-describedby");
  const alarms = described.filter((at) =>
    /error|invalid|alert/i.test(["id", "class", "role"].map((name) => attr(at, name)).join(" ")),
  );
  const declared = /^(false)?$/.test(attr(field, "aria-invalid")) ? [] : referenced(field, "aria-errormessage");
  // Pages keep a message in the markup, hidden, until it applies.
  const shown = [...new Set([...declared, ...alarms])].filter((at) => look(at).seen);
  const native = (field as HTMLInputElement).validationMessage ?? "";

  const hints = described.filter((at) => !alarms.includes(at) && !declared.includes(at));
  const title = attr(field, "title") === nameOf(field) ? "" : attr(field, "title");
  return {
    help: words(hints) || attr(field, "aria-description") || nearby("help") || title,
    error: words(shown) || nearby("error") || native,
  };
}

/** Hints and messages that follow the field, or that stand between it and its label. */
function notesNear(field: Element): Item[] {
  const { before, after } = around(field);
  const leading = (items: Item[]): Item[] => {
    const end = items.findIndex((item) => !isNote(item));
    return end < 0 ? items : items.slice(0, end);
  };
  const isOwn = (item: Item): boolean => {
    const gap = placeOf(rectOf(item), boxOf(field))?.gap ?? Math.abs(rectOf(item).top - boxOf(field).bottom);
    return gap <= NOTE_GAP && !isAnothers(item, field);
  };
  const above = leading(before);
  const label = before[above.length];
  return [...(label?.text ? above.reverse() : []), ...leading(after)].filter(isOwn);
}

/** Browsers and pages both quote a wrong value, or a piece of it, in their messages. */
function withoutValue(message: string, field: Element): string {
  const value = takesText(field) ? squeeze(fieldValue(field) ?? "") : "";
  if (!value) return message;
  const unquoted = message.replace(/(['"“‘«「]\s?)([^'"”’»」]+?)(\s?['"”’»」])/g, (whole, open, inner, close) =>
    value.includes(inner) && /[\p{L}\p{N}]/u.test(inner) ? `${open}…${close}` : whole,
  );
  // A letter or two would match inside any word.
  return value.length > 2 ? unquoted.replaceAll(value, "…") : unquoted;
}
