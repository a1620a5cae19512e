// The headers and bodies of a pasted tab's requests. In any other tab the browser keeps them.

import type { DetailsResult, Named, Side } from "../wire.gen";

/** The most characters that are kept of one body, and of all. */
export const MAX_BODY = 64 * 1024;
const MAX_BODIES = 4 << 20;
const MAX_REQUESTS = 200;

function pairsOf(headers: unknown): Named[] {
  const listed = headers as Partial<Iterable<[string, string]>> | null | undefined;
  // Iterate only over an array or a Headers. Reading any other iterator would use it up, and the browser would send
  // no headers.
  const reusable = Array.isArray(headers) || typeof (headers as Headers | undefined)?.getSetCookie === "function";
  const pairs = reusable ? [...(listed as Iterable<[string, string]>)] : Object.entries(listed ?? {});
  return pairs.map(([name, text]) => ({ name: String(name), text: String(text) }));
}

/** A body as text, if it can be read at once. A form is written as it would be without its files. */
function textOf(body: unknown): string | undefined {
  if (typeof body === "string") return body;
  if (ArrayBuffer.isView(body))
    return new TextDecoder().decode(
      new Uint8Array(body.buffer, body.byteOffset, Math.min(body.byteLength, 4 * MAX_BODY)),
    );
  if (typeof (body as FormData).getAll !== "function") return undefined;
  const fields = [...(body as FormData)].map(([name, value]) => [
    name,
    typeof value === "string" ? value.slice(0, MAX_BODY) : `(the file ${value.name}, ${value.size} bytes)`,
  ]);
  return String(new URLSearchParams(fields));
}

export class Details {
  private readonly kept = new Map<string, DetailsResult>();

  of(id: string): DetailsResult {
    return this.kept.get(id) ?? { sent: { dropped: true }, received: { dropped: true } };
  }

  sent(id: string, headers: unknown, body: unknown): void {
    const sent: Side = { has_body: body !== null && body !== undefined };
    this.kept.set(id, { sent, received: {} });
    for (const oldest of this.kept.keys()) {
      if (this.kept.size <= MAX_REQUESTS) break;
      this.kept.delete(oldest);
    }
    try {
      sent.headers = pairsOf(headers);
      if (sent.has_body) this.keep(sent, textOf(body), true);
    } catch {
      // The browser refuses such arguments too, and that is what the page is to hear.
    }
  }

  answered(id: string, headers: unknown): void {
    this.of(id).received.headers = pairsOf(headers);
  }

  /** `whole` says that the body ended there. */
  received(id: string, text: string, whole: boolean): void {
    this.keep(this.of(id).received, text, whole);
  }

  private keep(into: Side, text: string | undefined, whole: boolean): void {
    if (text === undefined) return;
    // Bytes that are no text have been decoded to U+FFFD. The server describes a body with a zero in it as binary.
    const binary = /\ufffd.*\ufffd|\0/s.test(text.slice(0, 256));
    into.text = binary ? "\0" : text.slice(0, MAX_BODY);
    into.cut = binary || !whole || text.length > MAX_BODY;
    let room = MAX_BODIES;
    for (const side of [...this.kept.values()].flatMap(({ sent, received }) => [sent, received]).reverse()) {
      room -= side.text?.length ?? 0;
      if (room < 0 && side.text) Object.assign(side, { text: undefined, dropped: true });
    }
  }
}
