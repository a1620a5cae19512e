// React with TanStack Query: optimistic updates that roll back, and a lazy route.
import { QueryClient, QueryClientProvider, useMutation, useQuery } from "@tanstack/react-query";
import { lazy, StrictMode, Suspense, useDeferredValue, useState, useTransition } from "react";
import { createRoot } from "react-dom/client";
import { api } from "./api.js";

const Stats = lazy(() => import("./Stats.jsx"));
const client = new QueryClient();
const queryKey = ["tasks"];

function Tasks({ tasks }) {
  const [title, setTitle] = useState("");
  const [search, setSearch] = useState("");
  const wanted = useDeferredValue(search);
  const change = useMutation({
    mutationFn: ({ request }) => api(...request),
    onMutate: ({ guess }) => {
      const before = client.getQueryData(queryKey);
      client.setQueryData(queryKey, guess);
      return before;
    },
    onError: (_error, _change, before) => client.setQueryData(queryKey, before),
    onSettled: () => client.invalidateQueries({ queryKey }),
  });
  const add = (event) => {
    event.preventDefault();
    change.mutate(
      { request: ["POST", "tasks", { title }], guess: [...tasks, { id: "new", title }] },
      { onSuccess: () => setTitle("") },
    );
  };
  const toggle = (task) =>
    change.mutate({
      request: ["PATCH", `tasks/${task.id}`, { done: !task.done }],
      guess: tasks.map((other) => (other === task ? { ...task, done: !task.done } : other)),
    });
  const remove = (task) =>
    change.mutate({ request: ["DELETE", `tasks/${task.id}`], guess: tasks.filter((other) => other !== task) });

  return (
    <>
      <form onSubmit={add}>
        <input placeholder="What needs doing?" value={title} onChange={(event) => setTitle(event.target.value)} />
        <button type="submit" disabled={!title}>
          Add
        </button>
      </form>
      <input type="search" aria-label="Search" value={search} onChange={(event) => setSearch(event.target.value)} />
      {change.error && <p role="alert">{change.error.message}</p>}
      <ul>
        {tasks
          .filter((task) => task.title.includes(wanted))
          .map((task) => (
            <li key={task.id}>
              <label>
                <input type="checkbox" checked={!!task.done} onChange={() => toggle(task)} /> {task.title}
              </label>
              <button type="button" aria-label={`Remove ${task.title}`} onClick={() => remove(task)}>
                ×
              </button>
            </li>
          ))}
      </ul>
      <p>{tasks.filter((task) => !task.done).length} left</p>
    </>
  );
}

function App() {
  const [route, setRoute] = useState(location.hash);
  const [, startTransition] = useTransition();
  const { data: tasks } = useQuery({ queryKey, queryFn: () => api("GET", "tasks") });
  const go = (event) => {
    event.preventDefault();
    history.pushState(null, "", event.target.hash);
    startTransition(() => setRoute(location.hash));
  };
  return (
    <main>
      <nav>
        {["List", "Stats"].map((name) => (
          <a key={name} href={`#/${name.toLowerCase()}`} onClick={go}>
            {name}
          </a>
        ))}
      </nav>
      <Suspense fallback="Loading">
        {tasks && (route === "#/stats" ? <Stats tasks={tasks} /> : <Tasks tasks={tasks} />)}
      </Suspense>
    </main>
  );
}

createRoot(document.getElementById("app")).render(
  <StrictMode>
    <QueryClientProvider client={client}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
