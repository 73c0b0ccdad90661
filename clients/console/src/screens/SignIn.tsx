import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { hasToken, linkProblem } from "../api/account.ts";
import { Code } from "../text/Text.tsx";
import { Problem } from "../ui/states.tsx";

/** The page before there is a console to show. */
export function Door({ children }: { children: ComponentChildren }) {
  return (
    <main class="door">
      <h1 class="brand">
        <img src="/static/icon.svg" alt="" />
        Turnwire
      </h1>
      {children}
    </main>
  );
}

export function SignIn() {
  useEffect(() => void (document.title = "Sign in · Turnwire"), []);
  return (
    <Door>
      <div class="card">
        <h2>Sign in</h2>
        <Problem>
          {linkProblem.value || (hasToken() ? "Your sign-in has expired, or was revoked." : "")}
        </Problem>
        <p>Run this where Turnwire runs, and open the link that it gives:</p>
        <Code>turnwire console</Code>
        <p class="muted">A link works once, and for five minutes.</p>
      </div>
    </Door>
  );
}
