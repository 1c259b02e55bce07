// Loading scripts and styles when they are first needed, and counting the work that is under way.

import { ref } from "./vue.js";

/** How many questions, downloads and drawings are under way. The page is busy while it is not 0. */
export const pending = ref(0);
let count = 0;

export async function whileBusy(promise) {
  // The count is kept apart, since reading `pending` would make a caller's watcher depend on it.
  count += 1;
  pending.value = count;
  try {
    return await promise;
  } finally {
    count -= 1;
    pending.value = count;
  }
}

const added = new Map();

/** A failure is forgotten, so that the file is asked for again once the server is back. */
function addOnce(address, tag, properties) {
  if (!added.has(address)) {
    const element = Object.assign(document.createElement(tag), properties);
    const loaded = new Promise((resolve, reject) => {
      element.onload = resolve;
      element.onerror = () => {
        added.delete(address);
        element.remove();
        reject(new Error("A part of the page could not be loaded. Is the server still running?"));
      };
    });
    added.set(address, whileBusy(loaded));
    document.head.append(element);
  }
  return added.get(address);
}

export const loadScript = (address) => addOnce(address, "script", { src: address });

export const loadStyle = (address) => addOnce(address, "link", { rel: "stylesheet", href: address });
