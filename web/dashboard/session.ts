// Holds the key. It arrives in the fragment, which no request includes, and is
// kept in this one tab's session storage: a tab that an agent opens in the same
// browser is not signed in.

const slot = "tabproof-key";
/** Every page agent leaves this on its window. */
const agentMark = "__tabproof";

export type Lock = "signed-out" | "driven";

let key = "";
let onLock: (why: Lock) => void = () => {};

// With site data blocked, storage throws, and the key lasts until a reload.
function remember(value: string): void {
  key = value;
  try {
    if (value) sessionStorage.setItem(slot, value);
    else sessionStorage.removeItem(slot);
  } catch {}
}

function recall(): string {
  try {
    return sessionStorage.getItem(slot) ?? "";
  } catch {
    return "";
  }
}

export const holdsSignIn = (): boolean => /^#(key|ticket)=/.test(location.hash);

/** Takes the key from the address or from storage, and calls locked whenever it is of no use. */
export async function signIn(locked: (why: Lock) => void): Promise<boolean> {
  onLock = locked;
  const given = new URLSearchParams(location.hash.slice(1));
  if (holdsSignIn()) history.replaceState(null, "", "/");
  const ticket = given.get("ticket");
  remember(given.get("key") || (ticket && !driven() && (await redeem(ticket))) || recall());
  return bearer() !== undefined;
}

async function redeem(ticket: string): Promise<string> {
  const reply = await fetch("/dashboard/sign-in", { method: "POST", body: JSON.stringify({ ticket }) }).catch(
    () => null,
  );
  return reply?.ok ? ((await reply.json()) as { key: string }).key : "";
}

const driven = (): boolean => Object.getOwnPropertyNames(window).some((name) => name.startsWith(agentMark));

/** Gives the Authorization header, or locks the page. An agent can arrive at any time, so each request asks. */
export function bearer(): string | undefined {
  if (driven()) lock("driven");
  else if (!/^[!-~]+$/.test(key)) lock("signed-out");
  return key ? `Bearer ${key}` : undefined;
}

export function lock(why: Lock): void {
  remember("");
  onLock(why);
}
