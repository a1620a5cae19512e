// A live tab, as the views know it.

import { get } from "./api";
import { bareURL } from "./format";
import type { Log } from "./trace";

export interface Tab {
  id: string;
  kind: "managed" | "snippet" | "extension";
  /** Stands for the whole address. A request that holds it is refused if the tab has moved on. */
  page: string;
  url?: string;
  title?: string;
  console?: Log[];
  dropped?: number;
}

export const listTabs = async (): Promise<Tab[]> => (await get<{ tabs: Tab[] }>("tabs")).tabs;

/** Names a tab and its page, such as: t2 (shop.example/cart). */
export const tabName = ({ id, url }: Pick<Tab, "id" | "url">): string => `${id} (${bareURL(url)})`;
