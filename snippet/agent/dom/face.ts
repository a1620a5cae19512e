// The drawn element that stands for a control which the page keeps out of sight: the box of a code
// editor for its hidden text area, or the thumb of a slider for its clipped input.
import { attr, closest, flatParent, is, isFrame } from "./tree";
import { isPresent, isTransparent, look, styleOf } from "./visible";

/** How many elements may lie between a control and its face. */
const MAX_CLIMB = 4;
/** A box that is no wider or no higher than this, in pixels, is not meant to be pointed at. */
const SLIVER = 4;
/** The tallest that a drawn checkbox, slider or select is, in pixels. */
const MAX_WIDGET_HEIGHT = 64;
const FIELDS = "input:not([type=hidden]),select,textarea";

/** Whether the element takes its text through the EditContext API, as Monaco does. */
export const hasEditContext = (element: Element): boolean => !!(element as { editContext?: unknown }).editContext;

function isSliver(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return Math.min(width, height) <= SLIVER;
}

/** Whether the element is in a part that is hidden from both eyes and ears, such as a table kept to measure columns. */
export const isInMeasuringCopy = (element: Element): boolean =>
  look(element).faded && !!closest(element, (at) => attr(at, "aria-hidden") === "true" && look(at).faded);

function isFocusable(element: Element): boolean {
  if (look(element).gone || attr(element, "aria-hidden") === "true") return false;
  return styleOf(element).visibility === "visible";
}

/** The nearest box around `control` that is drawn and passes `fits`. A form or a page is no part of one control. */
function boxAround(control: Element, fits: (box: Element) => boolean = () => true): Element | null {
  let at = flatParent(control);
  for (let level = 0; at && level < MAX_CLIMB; level++, at = flatParent(at)) {
    if (is(at, "form") || is(at, "body") || isFrame(at)) break;
    if (look(at).seen && !isSliver(at) && fits(at)) return at;
  }
  return null;
}

const otherFieldsIn = (box: Element, control: Element): Element[] =>
  [...box.querySelectorAll(FIELDS)].filter((field) => field !== control && look(field).seen && !isSliver(field));

/**
 * The editor around a text area or an EditContext host that only catches keys. A text area that traps
 * spam robots is hidden too, but it has a name, to be sent with its form, or is kept from the Tab key.
 */
function editorAround(input: Element): Element | null {
  if (!hasEditContext(input) && (input.hasAttribute("name") || attr(input, "tabindex") === "-1")) return null;
  const drawsNothing = look(input).floats && (look(input).faded || isTransparent(input));
  if ((isPresent(input) && !isSliver(input) && !drawsNothing) || !isFocusable(input)) return null;
  // An editor moves its input to the caret, so the input is positioned against the editor's box.
  const box = boxAround(input, (at) => styleOf(at).position !== "static");
  if (!box || hasEditContext(input)) return box;
  // A transparent text area that lies over the whole of its highlighted code takes the pointer itself.
  const covers = isPresent(input) && input.clientWidth * input.clientHeight > (box.clientWidth * box.clientHeight) / 2;
  // An editor's own search bar floats over it. A field in the flow shows that the box is a part of a form.
  const inFlow = (field: Element): boolean => closest(field, (at) => at === box || look(at).floats) === box;
  return covers || otherFieldsIn(box, input).some(inFlow) ? null : box;
}

/** The small widget around a clipped input, if the input is its only field. */
function widgetAround(input: Element): Element | null {
  if (isPresent(input) || !isFocusable(input)) return null;
  if (attr(input, "tabindex") === "-1" && attr(input, "type") !== "radio") return null;
  const box = boxAround(input);
  if (!box || box.getBoundingClientRect().height > MAX_WIDGET_HEIGHT || otherFieldsIn(box, input).length) return null;
  // An input that lies far off the page is a trap for robots, whatever is around it.
  const [own, around] = [input.getBoundingClientRect(), box.getBoundingClientRect()];
  return Math.max(around.left - own.right, around.top - own.bottom) < 2 * MAX_WIDGET_HEIGHT ? box : null;
}

/** The drawn element that stands for a hidden field, or null if the field is drawn itself or has none. */
export function faceOf(field: Element): Element | null {
  if (is(field, "textarea") || hasEditContext(field)) return editorAround(field);
  const drawnByPage =
    is(field, "input") && (/^(range|checkbox|radio|color)$/.test(field.type) || attr(field, "role") === "combobox");
  return drawnByPage ? widgetAround(field) : null;
}
