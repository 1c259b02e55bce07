// Telling the user what has just happened.

import { ref } from "./vue.js";

/** The command that does what the app did last. */
export const command = ref(null);

export function showCommand(text) {
  command.value = text;
}

/** A refusal stays until it is closed, since it says what to do. An `action` has a `label` and a `handler`. */
export function notify(message, kind = "good", action = null) {
  const isBad = kind === "bad";
  window.Quasar.Notify.create({
    message,
    icon: isBad ? "error_outline" : "check",
    classes: `hw-toast hw-${kind}`,
    position: "top",
    timeout: isBad ? 0 : action ? 8000 : 3000,
    actions: [action, isBad && { label: "Close" }].filter(Boolean).map((own) => ({ ...own, color: "white" })),
  });
}

export async function copy(text) {
  try {
    await window.Quasar.copyToClipboard(text);
    notify("Copied.");
  } catch {
    notify("The browser did not let the page copy. Select the text and copy it yourself.", "bad");
  }
}

/** Resolves to whether the user pressed the button labelled `action`. */
export function confirm(title, message, action) {
  const options = { title, message, ok: { label: action, color: "primary" }, cancel: { label: "Cancel", flat: true } };
  return new Promise((resolve) => {
    window.Quasar.Dialog.create({ ...options, "aria-label": title })
      .onOk(() => resolve(true))
      .onCancel(() => resolve(false));
  });
}
