import { signal } from "@preact/signals";
import { render } from "preact";
import { readServer, redeemLink, reloadOnNewToken, server } from "./api/account.ts";
import { tokenRefused } from "./api/client.ts";
import { startKeyboard } from "./keyboard.ts";
import { startFeed } from "./live/feed.ts";
import { startInbox } from "./live/inbox.ts";
import { startNotifications } from "./live/notifications.ts";
import { Refresher } from "./live/refresher.ts";
import { startRouter } from "./router.ts";
import { applyTheme } from "./screens/Settings.tsx";
import { Shell } from "./screens/Shell.tsx";
import { Door, SignIn } from "./screens/SignIn.tsx";
import "./styles/index.css";
import { Failure, Loading } from "./ui/states.tsx";

const failure = signal<unknown>(undefined);

/** A quick start goes straight to its view, with no flash of another page. */
const isSlow = signal(false);
setTimeout(() => (isSlow.value = true), 500);

function Console() {
  if (tokenRefused.value) return <SignIn />;
  if (server.value) return <Shell />;
  if (!failure.value && !isSlow.value) return null;
  return <Door>{failure.value ? <Failure error={failure.value} /> : <Loading />}</Door>;
}

async function start(): Promise<void> {
  // Web Locks and random ids exist only on loopback and over TLS.
  if (!isSecureContext) throw new Error("The console needs HTTPS, or a loopback address.");
  await readServer();
  startFeed();
  startInbox();
  startNotifications();
}

applyTheme();
reloadOnNewToken();
startRouter();
startKeyboard();
render(<Console />, document.getElementById("root") ?? document.body);
await redeemLink();
new Refresher(start, (error) => (failure.value = error)).poke();
