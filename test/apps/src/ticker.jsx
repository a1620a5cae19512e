// A busy page for the benchmark. run(n) draws n frames, each of which changes a
// quarter of 400 prices and sets a timer; every tenth also fetches.
import { useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { api } from "./api.js";

const money = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });
const rows = Array.from({ length: 400 }, (_, row) => row);

function App() {
  const [tick, setTick] = useState(0);
  const [watching, setWatching] = useState(false);
  window.run = async (frames) => {
    for (let frame = 0; frame < frames; frame++) {
      await new Promise((done) =>
        requestAnimationFrame(() => {
          flushSync(() => setTick((before) => before + 1));
          if (frame % 10 === 0) api("GET", "tasks");
          setTimeout(done);
        }),
      );
    }
  };
  return (
    <main>
      <button type="button" onClick={() => setWatching(true)}>
        {watching ? "Watching" : "Watch"}
      </button>
      {rows.map((row) => {
        const price = (row * 37 + Math.floor((tick + row) / 4) * 13) % 1000;
        return (
          <p key={row} className={price % 2 ? "up" : "down"}>
            <b>Share {row}</b> <span>{money.format(price)}</span>
          </p>
        );
      })}
    </main>
  );
}

createRoot(document.getElementById("app")).render(<App />);
