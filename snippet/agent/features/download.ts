// Fetches a document with the page's cookies, and hands it over in chunks that fit a reply.

import type { Win } from "../dom/tree";
import type { WindowHandlers } from "../methods";
import type { DownloadChunk, DownloadHead, DownloadID, DownloadParams } from "../wire.gen";

/** Bytes in one reply: as base64 they stay well under the 2 MiB of a message. */
const CHUNK_BYTES = 1 << 20;
/** A download that the server stops asking about is dropped after this long. */
const IDLE_MS = 60_000;

interface Download {
  reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  /** What the last chunk had no room for. */
  rest: Uint8Array;
  abort: AbortController;
  usedAt: number;
}

const downloads = new Map<string, Download>();

async function downloadStart(win: Win, { id, url, same_origin }: DownloadParams): Promise<DownloadHead> {
  for (const [other, { usedAt }] of downloads) {
    if (Date.now() - usedAt > IDLE_MS) downloadEnd(win, { id: other });
  }
  const abort = new win.AbortController();
  const download: Download = { reader: undefined, rest: new Uint8Array(), abort, usedAt: Date.now() };
  downloads.set(id, download);
  try {
    const own = new win.URL(url).origin === win.location.origin;
    const response = await win.fetch(url, {
      // With "include", a redirect to a store that allows any origin would be refused.
      credentials: own ? "same-origin" : "include",
      mode: same_origin ? "same-origin" : "cors",
      signal: abort.signal,
    });
    download.reader = response.body?.getReader();
    return { status: response.status, length: Number(response.headers.get("content-length")) || 0 };
  } catch (error) {
    return { failure: String(error) };
  }
}

async function downloadRead(win: Win, { id }: DownloadID): Promise<DownloadChunk> {
  const download = downloads.get(id);
  if (!download) return { failure: "the page was replaced" };
  download.usedAt = Date.now();
  let binary = "";
  try {
    while (binary.length < CHUNK_BYTES) {
      if (download.rest.length === 0) {
        const next = await download.reader?.read();
        if (!next || next.done) return { data: win.btoa(binary), done: true };
        download.rest = next.value;
      }
      // A call takes only so many arguments.
      const piece = download.rest.subarray(0, 8192);
      binary += String.fromCharCode(...piece);
      download.rest = download.rest.subarray(piece.length);
    }
    return { data: win.btoa(binary), done: false };
  } catch (error) {
    return { failure: String(error) };
  }
}

function downloadEnd(_win: Win, { id }: DownloadID): void {
  downloads.get(id)?.abort.abort();
  downloads.delete(id);
}

export const downloadMethods: WindowHandlers<"downloadStart" | "downloadRead" | "downloadEnd"> = {
  downloadStart,
  downloadRead,
  downloadEnd,
};
