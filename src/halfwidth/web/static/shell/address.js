// The address, such as #/explore/profiler?row={...}. It names the screen and holds its question.

import { reactive, ref, watch } from "./vue.js";

// Safari allows 100 changes of the address in 30 seconds, and a slider would make more.
const WRITE_AFTER_MS = 350;

/** The section and the screen that are open. Either may be "", for the first that there is. */
export const place = reactive({ section: "", screen: "" });

/** Whether the address had a value that could not be read, as when a mail cuts a link short. */
export const isDamaged = ref(false);

// Values that came with an address, until their screen is first opened.
const arrived = new Map();
// By name, which all screens share: the value, and the JSON of its initial one.
const linked = new Map();
let timer = null;

/** The address of a screen, for an href. */
export function link(path, values = {}) {
  const query = new URLSearchParams(Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]));
  return query.size ? `#/${path}?${query}` : `#/${path}`;
}

export function go(path, values) {
  location.hash = link(path, values);
}

/** A ref that is kept in the address. Screens that give the same name share it. */
export function useLinked(name, initial) {
  if (!linked.has(name)) {
    const text = JSON.stringify(initial);
    const value = ref(arrived.has(name) && isLike(arrived.get(name), initial) ? arrived.get(name) : initial);
    arrived.delete(name);
    linked.set(name, { value, initial, text });
  }
  const { value } = linked.get(name);
  watch(value, writeSoon, { deep: true });
  return value;
}

/** An address may have been cut or edited, and a screen can rely on the type of its value. */
function isLike(value, initial) {
  if (initial === null || initial === undefined) return true;
  return value !== null && typeof value === typeof initial && Array.isArray(value) === Array.isArray(initial);
}

function writeSoon() {
  clearTimeout(timer);
  timer = setTimeout(currentAddress, WRITE_AFTER_MS);
}

/** Bring the address up to date now, and return it. */
export function currentAddress() {
  const changed = [...linked].filter(([, own]) => JSON.stringify(own.value.value) !== own.text);
  const values = Object.fromEntries([...arrived, ...changed.map(([name, own]) => [name, own.value.value])]);
  history.replaceState(null, "", link([place.section, place.screen].filter(Boolean).join("/"), values));
  return location.href;
}

function read() {
  isDamaged.value = false;
  const [path, query = ""] = location.hash.replace(/^#\/?/, "").split("?");
  const [section = "", screen = ""] = path.split("/");
  for (const [name, text] of new URLSearchParams(query)) {
    let value;
    try {
      value = JSON.parse(text);
    } catch {
      isDamaged.value = true;
      continue;
    }
    const own = linked.get(name);
    if (own === undefined) arrived.set(name, value);
    else if (isLike(value, own.initial) && text !== JSON.stringify(own.value.value)) own.value.value = value;
  }
  Object.assign(place, { section, screen });
  writeSoon();
}

window.addEventListener("hashchange", read);
read();
