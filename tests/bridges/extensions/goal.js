// Asks to resume a paused goal when a conversation is restored, and then starts work at once.
// A test may also make it begin the goal between turns, with SIGUSR2.
import { writeFileSync } from "node:fs";

export default function goal(pi) {
  const pursue = () => pi.sendUserMessage("Pursue the goal.");

  pi.on("session_start", async (event, ctx) => {
    writeFileSync("pi.pid", String(process.pid));
    process.on("SIGUSR2", pursue);
    if (event.reason === "resume" && (await ctx.ui.confirm("Resume the paused goal?", "Ship it"))) {
      pursue();
    }
  });
  pi.on("session_shutdown", () => void process.off("SIGUSR2", pursue));
}
