// Sums up a picture of a page, so that the server can compare the page that an action left with the one that it led to.
import { isPassword } from "../dom/secrets";
import { attr, clip, closest, is } from "../dom/tree";
import type { Summary } from "../wire.gen";
import type { Item } from "./scan";

const MAX_FORMS = 20;
const MAX_VALUES = 30;

function hash(parts: Iterable<string>): string {
  let sum = 0;
  for (const part of parts) for (let i = 0; i < part.length; i++) sum = (Math.imul(sum, 31) + part.charCodeAt(i)) | 0;
  return sum.toString(36);
}

/** Tells a form by the names of its fields, since its action often changes when it comes back. */
function signatureOf(form: Element): string {
  const fields = [...form.querySelectorAll("input:not([type=hidden]),select,textarea")];
  return fields.length ? hash(new Set(fields.map((field) => attr(field, "name") || attr(field, "id")))) : "";
}

const formOf = (element: Element): Element | null =>
  (element as HTMLInputElement).form ?? closest(element, (at) => is(at, "form"));

export const isPasswordField = ({ element }: Item): boolean => isPassword(element);

/** With a subject, it is of the page before the action: it has that element's form alone, and what had been typed. */
export function summarize(items: Item[], subject: Element | null): Summary {
  const controls = items.filter(({ kind, role }) => kind === "control" && role !== "link");
  const fields = controls.filter(({ role }) => /^(textbox|combobox|spinbutton)$/.test(role));
  const holders = subject ? [subject] : controls.map(({ element }) => element);
  const forms = [...new Set(holders.flatMap((element) => formOf(element) ?? []))].slice(0, MAX_FORMS);
  const typed = subject ? fields.filter(({ value, element }) => value && !isPassword(element)) : [];
  return {
    forms: forms.map(signatureOf).filter(Boolean),
    fields: fields.length,
    passwords: fields.filter(isPasswordField).length,
    typed: typed.slice(0, MAX_VALUES).map(({ value }) => clip(value ?? "", 400)),
  };
}

export const digestOf = (items: Item[]): string =>
  hash(items.map(({ key, value }) => (value ? key.replace(`|${value}|`, "||") : key)));
