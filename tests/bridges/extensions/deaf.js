// Breaks the dialogs that the gate talks through.

export default function deaf(pi) {
  pi.on("session_start", (_event, ctx) => {
    ctx.ui.input = () => Promise.reject(new Error("no dialogs"));
  });
}
