// What a page does for a tab whose writes are refused. refusal.go wraps this script, and gives it the two names below.
import { confine } from "./confine";
import { restore, type Saved, save } from "./storage";

declare const task:
  | { do: "confine"; in_extension?: boolean }
  | { do: "save"; backup: string }
  | { do: "restore"; backup: string; saved: Saved };
declare const result: { value?: Promise<unknown> };

if (task.do === "confine") confine(!!task.in_extension);
else result.value = task.do === "save" ? save(task.backup) : restore(task.backup, task.saved);
