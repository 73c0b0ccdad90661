/** Shows a notification that leads to a view. */
import { navigate } from "../router.ts";

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

async function register(): Promise<ServiceWorkerRegistration> {
  // The page's content policy lets only this named policy give a script's URL.
  const rules = { createScriptURL: (path: string) => path };
  const policy =
    typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("turnwire", rules);
  navigator.serviceWorker.addEventListener("message", ({ data }) => navigate(String(data)));
  const registration = await navigator.serviceWorker.register(
    policy.createScriptURL("/static/notifier.js"),
  );
  const starting = registration.installing ?? registration.waiting;
  await new Promise<void>((resolve) => {
    if (registration.active) resolve();
    starting?.addEventListener("statechange", () => registration.active && resolve());
  });
  return registration;
}

let worker: Promise<ServiceWorkerRegistration> | undefined;

/** Returns a function that takes the notification away. */
export function notify(tag: string, title: string, body: string, path: string): () => void {
  try {
    const notification = new Notification(title, { tag, body });
    notification.addEventListener("click", () => {
      focus();
      navigate(path);
      notification.close();
    });
    return () => notification.close();
  } catch {
    // Phones allow notifications only through a service worker.
    const registered = (worker ??= register());
    const shown = registered.then((each) =>
      each.showNotification(title, { tag, body, data: path }),
    );
    return async () => {
      await shown;
      for (const notification of await (await registered).getNotifications({ tag }))
        notification.close();
    };
  }
}
