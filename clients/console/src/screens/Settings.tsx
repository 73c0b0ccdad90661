import { Code } from "@connectrpc/connect";
import { forgetToken, hasToken, revokeToken, server } from "../api/account.ts";
import { hasCode } from "../api/errors.ts";
import { Role } from "../api/protos.ts";
import { load, save } from "../api/storage.ts";
import { useCommand } from "../live/command.ts";
import { notifications, setNotifications } from "../live/notifications.ts";
import { millis, word } from "../text/format.ts";
import { Facts, Page, Section } from "../ui/layout.tsx";
import { Problem } from "../ui/states.tsx";
import { Clock } from "../ui/Time.tsx";

export function applyTheme(): void {
  document.documentElement.dataset.theme = load("theme") ?? "system";
}

async function signOut(): Promise<void> {
  try {
    await revokeToken();
  } catch (error) {
    // A token that revokes itself ends its own call in this way.
    if (!hasCode(error, Code.Unauthenticated)) throw error;
  }
  forgetToken();
}

function Account() {
  const command = useCommand();
  const token = server.value?.token;
  const button = hasToken() && (
    <button aria-disabled={command.busy} onClick={() => command.run("", signOut)}>
      Sign out
    </button>
  );
  return (
    <Section title="Account" tools={button}>
      <Facts
        of={{
          Token: hasToken() ? `@${token?.name}` : "None: the server runs with --no-auth",
          Roles: token?.roles.map((role) => word(Role, role)).join(", "),
          Projects: token?.projects.join(", ") || "All",
          Expires: token?.expiresAt && <Clock at={millis(token.expiresAt)} />,
          Server: `Turnwire ${server.value?.version} on ${server.value?.store}`,
        }}
      />
      <Problem>{command.problem && `The token could not be revoked. ${command.problem}`}</Problem>
      {command.problem && (
        <div class="buttons">
          <button onClick={forgetToken}>Forget it in this browser</button>
        </div>
      )}
    </Section>
  );
}

export function Settings() {
  const blocked = notifications.value === "blocked";
  return (
    <Page title="Settings">
      <Account />
      <Section title="This browser">
        <label class="check">
          Theme
          <select
            value={load("theme") ?? "system"}
            onChange={(event) => {
              save("theme", event.currentTarget.value);
              applyTheme();
            }}
          >
            <option value="system">As the system</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </label>
        <label class="check">
          <input
            type="checkbox"
            disabled={blocked}
            checked={notifications.value === "on"}
            onChange={(event) => setNotifications(event.currentTarget.checked)}
          />
          Notify me when an agent needs an answer, or a person's request settles
        </label>
        {blocked && <p class="muted">This browser does not allow notifications from this site.</p>}
      </Section>
      <Section title="Keyboard">
        <Facts
          of={{
            "Go to": (
              <>
                <kbd>g</kbd> then <kbd>i</kbd> inbox, <kbd>s</kbd> sessions, <kbd>r</kbd> requests,{" "}
                <kbd>m</kbd> maintenance
              </>
            ),
            "Next, previous": (
              <>
                <kbd>j</kbd> <kbd>k</kbd>
              </>
            ),
            "Search, write": <kbd>/</kbd>,
            Send: (
              <>
                <kbd>Ctrl</kbd> <kbd>Enter</kbd>
              </>
            ),
            "This page": <kbd>?</kbd>,
          }}
        />
      </Section>
      <p class="muted">
        <a href="/static/licenses.txt" target="_blank">
          Licences of the libraries in this page
        </a>
      </p>
    </Page>
  );
}
