// The demo shop's behaviour. Its bugs are planted: see ShopOptions in shop.go.

interface Answer {
  count?: number;
  order?: number;
  error?: string;
}

function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`#${id} is missing`);
  return element;
}

function say(message: string): void {
  byId("status").textContent = message;
}

async function send(method: string, path: string): Promise<Answer> {
  const response = await fetch(path, { method });
  return (await response.json()) as Answer;
}

const actions: Record<string, (button: HTMLElement) => void | Promise<void>> = {
  async add(button) {
    const { count, error } = await send("POST", `/api/cart/${button.dataset.tea}`);
    if (error) return say(`Sorry: ${error}`);
    byId("in-cart").textContent = String(count);
    say(`${button.dataset.name} added to your cart`);
  },
  async remove(button) {
    await send("DELETE", `/api/cart/${button.dataset.tea}`);
    location.reload();
  },
  about(button) {
    button.ariaExpanded = String(!byId("guide").toggleAttribute("hidden"));
  },
  // Planted: no page has a price list, so this throws.
  sort() {
    const list = document.querySelector(".price-list") as HTMLElement;
    list.classList.add("sorted");
  },
  // Planted: it announces success, and never looks at the server's answer.
  async save() {
    say("Saved");
    await send("POST", "/api/address");
  },
  // The page is right, and the bug is planted in the server, which answers 200 and keeps nothing.
  async join() {
    const { error } = await send("POST", "/api/club");
    if (error) return say("Sorry, you could not join. Please try again.");
    byId("club").textContent = "Tea club: member";
  },
  // Planted: it ignores the answer. The server always says yes, so only a sweep that refuses writes finds it out.
  async remind(button) {
    await send("POST", "/api/reminders");
    button.textContent = "Reminders are on";
  },
};

for (const button of document.querySelectorAll<HTMLElement>("[data-does]")) {
  button.addEventListener("click", () => actions[button.dataset.does ?? ""]?.(button));
}

const checkout = document.querySelector<HTMLFormElement>("#checkout");
checkout?.addEventListener("input", () => {
  checkout.querySelector("button")?.toggleAttribute("disabled", !checkout.checkValidity());
});
checkout?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { order, error } = await send("POST", "/api/orders");
  if (error) say(`Could not pay: ${error}`);
  else location.assign(`/orders/${order}`);
});

export {};
