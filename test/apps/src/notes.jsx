// Notes that a team shares. Like many apps under construction, it hides why the server refused a save.
import { useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { api } from "./api.js";

function SignIn({ onDone }) {
  const submit = async (event) => {
    event.preventDefault();
    await api("POST", "session", Object.fromEntries(new FormData(event.target)));
    onDone();
  };
  return (
    <form onSubmit={submit}>
      <input name="name" aria-label="Name" /> <button type="submit">Enter</button>
    </form>
  );
}

function Editor({ onDone }) {
  const [failed, setFailed] = useState(false);
  const submit = async (event) => {
    event.preventDefault();
    const form = event.target;
    setFailed(false);
    try {
      await api("POST", "notes", Object.fromEntries(new FormData(form)));
      form.reset();
      onDone();
    } catch {
      setFailed(true);
    }
  };
  return (
    <form onSubmit={submit}>
      <input name="text" aria-label="Note" /> <input name="due" aria-label="Due" /> <button type="submit">Save</button>
      {failed && <p role="alert">Something went wrong</p>}
    </form>
  );
}

function App() {
  const [board, setBoard] = useState();
  const reload = useCallback(() => api("GET", "notes").then(setBoard), []);
  useEffect(() => {
    const timer = setInterval(reload, 2000);
    reload();
    return () => clearInterval(timer);
  }, [reload]);
  if (!board) return null;
  return (
    <main>
      <nav>
        <a href="#archive">Archive</a>
        <button type="button" className="narrow">
          Menu
        </button>
      </nav>
      <p>
        <span className="light">Light theme</span>
        <span className="dark">Dark theme</span>
      </p>
      {board.user && <h1>Hello, {board.user}</h1>}
      {board.user ? <Editor onDone={reload} /> : <SignIn onDone={reload} />}
      <ul>
        {board.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
    </main>
  );
}

createRoot(document.getElementById("app")).render(<App />);
