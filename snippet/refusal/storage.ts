// Puts an origin's storage back as it was. A page may keep a refused write there, and send it at its next load.

/** Copying more would take many seconds. */
const MAX_RECORDS = 50_000;
/** The one object store of the backup. Its keys are [database, store]. */
const COPIES = "copies";

export interface Saved {
  local: [string, string][];
  session: [string, string][];
  databases: string[];
  cookies: Cookie[];
  cached: [cache: string, url: string][];
}

type Cookie = CookieInit;

interface Copy {
  keys: IDBValidKey[];
  values: unknown[];
}

function outcome<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function committed(transaction: IDBTransaction): Promise<unknown> {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

/** The page's own databases, without the backup of any sweep. */
async function databases(): Promise<string[]> {
  const all = await indexedDB.databases();
  return all.flatMap(({ name }) => (name === undefined || name.startsWith("tabproof-") ? [] : [name]));
}

/** The cookies that a script can read. Only a secure page, such as one on localhost, has this list, or any caches. */
async function cookies(): Promise<Cookie[]> {
  return ((await window.cookieStore?.getAll()) ?? []) as Cookie[];
}

async function cached(): Promise<Saved["cached"]> {
  const entries: Saved["cached"] = [];
  for (const name of (await window.caches?.keys()) ?? []) {
    for (const { url } of await (await caches.open(name)).keys()) entries.push([name, url]);
  }
  return entries;
}

async function restoreCookies(before: Cookie[]): Promise<void> {
  for (const cookie of await cookies()) {
    const was = before.find(
      ({ name, path, domain }) => name === cookie.name && path === cookie.path && domain === cookie.domain,
    );
    if (!was) await cookieStore.delete(cookie);
    else if (was.value !== cookie.value) await cookieStore.set(was);
  }
}

async function dropNewlyCached(saved: Saved): Promise<void> {
  const kept = new Set(saved.cached.map(String));
  for (const [name, url] of await cached()) {
    if (!kept.has(String([name, url]))) await (await caches.open(name)).delete(url, { ignoreVary: true });
  }
}

async function eachStore(name: string, use: (database: IDBDatabase, store: string) => Promise<unknown>): Promise<void> {
  const database = await outcome(indexedDB.open(name));
  try {
    for (const store of database.objectStoreNames) await use(database, store);
  } finally {
    database.close();
  }
}

function openBackup(name: string): Promise<IDBDatabase> {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.result.createObjectStore(COPIES);
  return outcome(request);
}

/** Records may hold blobs and keys that no JSON can, so they are copied into a database of ours, which outlasts a reload. */
export async function save(backupName: string): Promise<Saved> {
  const saved = {
    local: Object.entries(localStorage),
    session: Object.entries(sessionStorage),
    databases: await databases(),
    cookies: await cookies(),
    cached: await cached(),
  };
  if (!saved.databases.length) return saved;
  const backup = await openBackup(backupName);
  let records = 0;
  try {
    for (const name of saved.databases) {
      await eachStore(name, async (database, storeName) => {
        const store = database.transaction(storeName).objectStore(storeName);
        records += await outcome(store.count());
        if (records > MAX_RECORDS) throw new RangeError(`it keeps over ${MAX_RECORDS} records in IndexedDB`);
        const [keys, values] = await Promise.all([outcome(store.getAllKeys()), outcome(store.getAll())]);
        const writing = backup.transaction(COPIES, "readwrite");
        writing.objectStore(COPIES).put({ keys, values } satisfies Copy, [name, storeName]);
        await committed(writing);
      });
    }
  } catch (error) {
    indexedDB.deleteDatabase(backupName);
    throw error;
  } finally {
    backup.close();
  }
  return saved;
}

function refill(storage: Storage, items: [string, string][]): void {
  // The site's other tabs hear of each change, and would take clear() for signing out.
  const kept = new Map(items);
  for (const key of Object.keys(storage)) if (!kept.has(key)) storage.removeItem(key);
  for (const [key, value] of items) storage.setItem(key, value);
}

/** While another tab has the database open, it goes only once that tab lets go. */
function remove(name: string): Promise<unknown> {
  return new Promise((resolve) => {
    const request = indexedDB.deleteDatabase(name);
    request.onsuccess = request.onerror = request.onblocked = resolve;
  });
}

export async function restore(backupName: string, saved: Saved): Promise<void> {
  refill(localStorage, saved.local);
  refill(sessionStorage, saved.session);
  await restoreCookies(saved.cookies);
  await dropNewlyCached(saved);
  const names = await databases();
  await Promise.all(names.filter((name) => !saved.databases.includes(name)).map(remove));
  if (!saved.databases.length) return;
  const backup = await openBackup(backupName);
  for (const name of names.filter((name) => saved.databases.includes(name))) {
    await eachStore(name, async (database, storeName) => {
      const copy: Copy | undefined = await outcome(
        backup.transaction(COPIES).objectStore(COPIES).get([name, storeName]),
      );
      const writing = database.transaction(storeName, "readwrite");
      const store = writing.objectStore(storeName);
      store.clear();
      for (const [i, value] of copy?.values.entries() ?? [])
        store.put(value, store.keyPath === null ? copy?.keys[i] : undefined);
      await committed(writing);
    });
  }
  backup.close();
  await remove(backupName);
}
