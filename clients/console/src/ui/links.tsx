/** Links to sessions and messages. They are plain text for a token that could not open them. */
import { may } from "../api/account.ts";
import { paths } from "../router.ts";
import { shortName } from "../text/format.ts";

export function SessionLink({ name, beside = "" }: { name: string; beside?: string }) {
  // A token has no page, and nor has a session of a linked server.
  const text = shortName(name, beside);
  if (name.includes("@") || !may.read()) return <span class="name">{text}</span>;
  return (
    <a class="name" href={paths.session(name)}>
      {text}
    </a>
  );
}

export function MessageLink({ id }: { id: string }) {
  return may.read() ? (
    <a class="id" href={paths.message(id)}>
      {id}
    </a>
  ) : (
    <span class="id">{id}</span>
  );
}

/** Sessions from a root down. */
export function Path({ names }: { names: string[] }) {
  return (
    <span class="path">
      {names.map((name, index) => (
        <>
          {index > 0 && <span class="muted"> › </span>}
          <SessionLink name={name} beside={names[index - 1]} />
        </>
      ))}
    </span>
  );
}
