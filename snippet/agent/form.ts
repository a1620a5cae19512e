// What a form's markup and layout say about its fields.

/** A label for a field that has no accessible name. */
export interface Inferred {
  text: string;
  source: string;
  confidence: "high" | "medium" | "low";
  /** The readings that tie with text. With any, the field is ambiguous. */
  rivals: string[];
}

/** Guesses the label of a field that has no accessible name. */
export function inferLabel(field: Element): Inferred | null {
  const text = field.getAttribute("placeholder")?.trim();
  return text ? { text, source: "placeholder", confidence: "high", rivals: [] } : null;
}

/** The states that form mode adds to a field's line. */
export function fieldDetails(field: Element): string[] {
  return field.hasAttribute("required") ? ["required"] : [];
}
