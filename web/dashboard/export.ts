// The script of an exported trace, which holds its own data.

import type { Run } from "./trace";
import { viewer } from "./viewer";

interface Exported {
  run: Run;
  /** Base64 PNGs, by file name. */
  screenshots: Record<string, string>;
}

const { run, screenshots }: Exported = JSON.parse(document.getElementById("trace")?.textContent ?? "");
const { element, key } = viewer(run, async ({ screenshot = "" }) => {
  if (!screenshots[screenshot]) throw new Error("the screenshot was not exported");
  return `data:image/png;base64,${screenshots[screenshot]}`;
});
document.querySelector("main")?.replaceChildren(element);
document.addEventListener("keydown", key);
