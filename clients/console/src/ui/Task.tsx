/** An action that asks first, and then shows its progress and whatever was refused. */
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/client.ts";
import { describe, isOutage } from "../api/errors.ts";
import { persistently } from "../live/command.ts";
import { useQuery } from "../live/query.ts";
import { number } from "../text/format.ts";
import { Dialog } from "./Dialog.tsx";
import { Problem } from "./states.tsx";

export interface Step {
  /** What it acts on, to name it if it fails. */
  label: string;
  /** How many items that is. Default: 1. */
  size?: number;
  /** It must be safe to repeat. */
  run(requestId: string): Promise<unknown>;
}

export interface Task {
  title: string;
  /** What will happen, and any fields. */
  body: ComponentChildren;
  verb: string;
  destructive?: boolean;
  steps(form: FormData): Step[];
}

const current = signal<Task | undefined>(undefined);

/** Rises after each task, so that views can read again what no event announces. */
export const tasksDone = signal(0);

export const propose = (task: Task) => void (current.value = task);

export const ReasonField = () => (
  <label class="field">
    Reason (optional)
    <input name="reason" autocomplete="off" maxLength={1000} />
  </label>
);

export const reasonIn = (form: FormData) => String(form.get("reason") ?? "");

/** The server's own count, for a command that works through a backlog in one call. */
function ServerProgress() {
  const query = useQuery("progress", (call) => api.operations.listProgress({}, call), {
    everyMs: 500,
  });
  return (
    <>
      {query.data?.progress.map(({ command, project, session, done }) => (
        <p class="muted">
          {command} in {session || project}: {number(done)} so far
        </p>
      ))}
    </>
  );
}

interface Progress {
  total: number;
  done: number;
  problems: string[];
  finished: boolean;
}

const close = () => (current.value = undefined);

function TaskDialog({ task }: { task: Task }) {
  const [progress, setProgress] = useState<Progress>();
  const stopped = useRef(false);
  const closer = useRef<HTMLButtonElement>(null);
  useEffect(() => () => void (stopped.current = true), []);
  useEffect(() => closer.current?.focus(), [progress?.finished]);

  async function run(steps: Step[]) {
    const total = steps.reduce((sum, step) => sum + (step.size ?? 1), 0);
    const state: Progress = { total, done: 0, problems: [], finished: false };
    for (const step of steps) {
      if (stopped.current) break;
      setProgress({ ...state });
      const requestId = crypto.randomUUID();
      try {
        await persistently(() => step.run(requestId));
        state.done += step.size ?? 1;
      } catch (error) {
        state.problems.push(`For ${step.label}: ${describe(error)}`);
        if (isOutage(error)) break;
      }
    }
    tasksDone.value++;
    setProgress({ ...state, finished: true });
    if (total === 1 && state.done === 1 && current.peek() === task) close();
  }

  if (!progress) {
    const submit = (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
      event.preventDefault();
      void run(task.steps(new FormData(event.currentTarget)));
    };
    return (
      <form class="stack" onSubmit={submit}>
        {task.body}
        <div class="buttons end">
          <button type="button" onClick={close}>
            Back
          </button>
          <button class={task.destructive ? "danger" : "primary"}>{task.verb}</button>
        </div>
      </form>
    );
  }
  const { total, done, problems, finished } = progress;
  return (
    <div class="stack">
      {finished || done ? (
        <progress aria-label="Progress" max={total} value={done} />
      ) : (
        <progress aria-label="Progress" />
      )}
      <p role="status">
        {finished ? "Done" : "Working"}: {number(done)} of {number(total)}
      </p>
      {!finished && <ServerProgress />}
      {problems.slice(0, 20).map((problem) => (
        <Problem>{problem}</Problem>
      ))}
      {problems.length > 20 && (
        <p class="muted">{number(problems.length - 20)} more were refused.</p>
      )}
      <div class="buttons end">
        <button ref={closer} onClick={finished ? close : () => (stopped.current = true)}>
          {finished ? "Done" : "Stop"}
        </button>
      </div>
    </div>
  );
}

export function Tasks() {
  const task = current.value;
  if (!task) return null;
  return (
    <Dialog title={task.title} onClose={close}>
      <TaskDialog task={task} />
    </Dialog>
  );
}
