// A Pi extension that lets nothing run until Turnwire has admitted it, and attaches the mail tools.
//
// It talks to the host through input dialogs, whose answers are JSON. Pi carries on when a hook
// throws, so no hook here may: whatever goes wrong counts as a refusal.

export default function gate(pi) {
  let admitted = false;
  let refused = false;
  let notice = "";

  async function ask(ctx, topic, details = {}) {
    try {
      return JSON.parse(await ctx.ui.input(`turnwire:${topic}`, JSON.stringify(details))) ?? {};
    } catch {
      return {};
    }
  }

  const [command, ...args] = JSON.parse(process.env.TURNWIRE_TOOLS_COMMAND);
  // As references, since Pi would run a value that begins with "!".
  const env = Object.fromEntries(
    JSON.parse(process.env.TURNWIRE_TOOLS_ENV).map((name) => [name, `\${${name}}`]),
  );
  pi.registerMcpServer("turnwire", { command, args, env, exposure: "direct" });

  // The host looks for this, and refuses a Pi that has not loaded the gate.
  pi.registerCommand("turnwire-gate", { description: "Turnwire admits each run", handler() {} });

  pi.on("before_agent_start", async (event, ctx) => {
    const answer = await ask(ctx, "run", { content: event.prompt ?? event.message?.content });
    admitted = answer.allow === true;
    notice = answer.notice ?? "";
    refused = !admitted;
    if (refused) ctx.abort();
  });

  // Pi records a refused run's prompt, and the model would act on it in the next turn.
  pi.on("message_end", ({ message }) => {
    if (!refused || !["user", "custom"].includes(message.role)) return undefined;
    const text = "[Turnwire] Work that was not admitted has been removed here.";
    return { message: { ...message, content: [{ type: "text", text }] } };
  });

  pi.on("agent_settled", () => {
    admitted = refused = false;
  });

  pi.on("tool_call", async (event, ctx) => {
    const answer = admitted
      ? await ask(ctx, "tool", { name: event.toolName, input: event.input })
      : {};
    if (answer.allow === true) return undefined;
    return { block: true, reason: answer.reason ?? "Turnwire has not admitted this run." };
  });

  // Compaction and cache warming call the model too.
  pi.on("session_before_compact", async (_event, ctx) => {
    return (await ask(ctx, "compact")).allow === true ? undefined : { cancel: true };
  });
  pi.on("cache_warming_decision", () => (admitted ? undefined : { action: "stop" }));

  pi.on("turn_end", async (event, ctx) => {
    if (admitted && event.toolResults.length > 0) {
      notice = (await ask(ctx, "boundary")).notice || notice;
    }
  });

  // Every message that an extension can send reaches the model as the user's. A notice must not.
  pi.on("context_with_system", (event) => {
    if (!notice) return undefined;
    const message = { role: "system", content: notice, timestamp: Date.now() };
    notice = "";
    return { messages: [...event.messages, message] };
  });
}
