// Closes the ways by which a document could write where the browser would not ask us first.

export function confine(inExtension: boolean): void {
  // These send from outside the tab, or once the refusal is over. Some browsers lack each, so pages test for them.
  Reflect.deleteProperty(window, "SharedWorker");
  Reflect.deleteProperty(window, "fetchLater");
  Reflect.deleteProperty(window, "SyncManager");
  for (const name of ["sync", "periodicSync", "backgroundFetch"]) {
    Reflect.deleteProperty(window.ServiceWorkerRegistration?.prototype ?? {}, name);
  }
  if (!inExtension) return;
  keepInTab();
  // A message starts a service worker that has stopped, and the extension cannot pause the first requests of such a one.
  if (window.ServiceWorker) ServiceWorker.prototype.postMessage = () => {};
}

/** Whether a link or a form with this target would open a new tab. */
function opensTab(target: string): boolean {
  if (/^(_self|_parent|_top|)$/i.test(target)) return false;
  const frames = document.querySelectorAll("iframe,frame");
  return target !== window.name && ![...frames].some((frame) => frame.getAttribute("name") === target);
}

function retarget(element: unknown): void {
  if (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) {
    if (opensTab(element.formTarget)) element.formTarget = "_self";
    retarget(element.form);
  } else if (element instanceof Element && element.matches("a,area,form")) {
    const target = element.getAttribute("target") || document.querySelector("base[target]")?.getAttribute("target");
    if (opensTab(target ?? "")) element.setAttribute("target", "_self");
  }
}

/** The extension is given a new tab only after its first request has left, and with <form target=_blank> that is the write. */
function keepInTab(): void {
  const onEvent = (event: Event): void => event.composedPath().forEach(retarget);
  // The page's own handler may set the target, so this runs both before and after it.
  for (const type of ["click", "submit"]) {
    for (const capture of [true, false]) window.addEventListener(type, onEvent, capture);
  }
  // form.submit() fires no event, and the click of a link that is not in the document reaches no listener.
  const before = (prototype: object, name: string): void => {
    const original = Reflect.get(prototype, name) as (...args: unknown[]) => unknown;
    Reflect.set(prototype, name, function (this: unknown, ...args: unknown[]) {
      [this, ...args].forEach(retarget);
      return original.apply(this, args);
    });
  };
  before(HTMLFormElement.prototype, "submit");
  before(HTMLFormElement.prototype, "requestSubmit");
  before(HTMLElement.prototype, "click");
  const open = window.open.bind(window);
  window.open = (url, target, features) => {
    if (!opensTab(target || "_blank")) return open(url, target, features);
    if (url) open(url, "_self");
    return null; // As from a popup blocker.
  };
}
