// TanStack Virtual over 10,000 rows, with React's own optimistic state. Rows are
// keyed by their slot, so that scrolling recycles their nodes.
import { useVirtualizer } from "@tanstack/react-virtual";
import { startTransition, useOptimistic, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { api } from "./api.js";

const invoices = Array.from({ length: 10_000 }, (_, index) => `Invoice ${index + 1}`);

function App() {
  const [filter, setFilter] = useState("");
  const [stored, setStored] = useState([]);
  const [approved, guess] = useOptimistic(stored, (names, name) => [...names, name]);
  const shown = invoices.filter((name) => name.includes(filter));
  const scroller = useRef(null);
  const rows = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 40,
  });
  const approve = (name) =>
    startTransition(async () => {
      guess(name);
      const ok = await api("POST", "approvals", { name }).catch(() => false);
      if (ok) startTransition(() => setStored([...stored, name]));
    });
  return (
    <main>
      <input placeholder="Filter" value={filter} onChange={(event) => setFilter(event.target.value)} />
      <p>{approved.length} approved</p>
      <section ref={scroller} aria-label="Invoices" style={{ height: 400, overflow: "auto" }}>
        <ul style={{ height: rows.getTotalSize(), position: "relative", margin: 0 }}>
          {rows.getVirtualItems().map(({ index, start }, slot) => (
            <li key={slot} data-index={index} style={{ position: "absolute", transform: `translateY(${start}px)` }}>
              {shown[index]}{" "}
              <button type="button" disabled={approved.includes(shown[index])} onClick={() => approve(shown[index])}>
                Approve
              </button>
            </li>
          ))}
        </ul>
      </section>
    </main>
  );
}

createRoot(document.getElementById("app")).render(<App />);
