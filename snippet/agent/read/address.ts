// Addresses as a read may show them.

import { DROPPED } from "../wire.gen";

/** Drops credentials and, unless `full`, queries and tokens, from a URL or a list of them. */
export function shortUrls(urls: string, full: boolean): string {
  const anonymous = urls.replace(/(^|[\s,])((?:\w+:)?\/\/)[^/?#\s]*@/g, `$1$2${DROPPED}`);
  return full ? anonymous : anonymous.replace(/\?[^#\s]*/g, DROPPED).replace(/#(?!!?\/)\S*=\S*/g, DROPPED);
}

/** What goes between the brackets of a Markdown link, or "" for an address that is code or data. */
export function destination(url: string, from: Document, full: boolean): string {
  if (/^(javascript|data|blob):/i.test(url)) return "";
  const page = from.URL.replace(/#.*/s, "");
  const short = shortUrls(url.startsWith(`${page}#`) ? url.slice(page.length) : url, full);
  return short.replace(/[\s<>]/g, encodeURIComponent).replace(/[()\\]/g, "\\$&");
}
