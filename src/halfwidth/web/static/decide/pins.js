// The pinned recipes. A study keeps them in a file, and under `serve` they live in the address.

import { ask, change, computed, notify, place, reactive, ref, Refusal, study, useLinked, watch, whileBusy } from "../shell/kit.js";

const MOST = 40; // as in workflows/deciding/pins.py

// A link may have been cut or edited.
const isValue = (value) => value === null || ["string", "number"].includes(typeof value);
const isPin = (own) => typeof own?.name === "string" && own.row instanceof Object && !Array.isArray(own.row) && Object.values(own.row).every(isValue);
const kept = study.readOnly ? useLinked("pins", []) : ref([]);

/** Each of `all` is {name, row}. `error` says why the study's file cannot be read. */
export const pins = reactive({ all: computed(() => kept.value.filter(isPin).slice(0, MOST)), error: null });

let version = null, queue = Promise.resolve();

function take(reply) {
  if (reply.version !== version) kept.value = reply.pins;
  version = reply.version;
  pins.error = null;
}

async function load() {
  try {
    take(await ask("decide/pins"));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    pins.error = error.message;
  }
}

/** `edited` gets the pins as they are when its turn comes. Resolves to whether they were kept. */
function edit(edited) {
  queue = whileBusy(queue.then(async () => {
    const wanted = edited(pins.all);
    if (wanted.length > MOST) {
      notify(`At most ${MOST} recipes can be pinned. Remove one first.`, "bad");
      return false;
    }
    if (study.readOnly) {
      kept.value = wanted;
      return true;
    }
    const reply = await change("decide/pins", { version: version ?? "", pins: wanted });
    await (reply === null ? load() : take(reply));
    return reply !== null;
  }));
  return queue;
}

/** A study's file gives every value back as text. */
const isSame = (row, other) =>
  Object.keys(row).length === Object.keys(other).length &&
  Object.entries(row).every(([name, value]) => String(value) === String(other[name]) || value === Number(other[name]));

export const isPinned = (row) => pins.all.some((own) => isSame(row, own.row));

function freeName(all) {
  let number = all.length + 1;
  while (all.some((own) => own.name === `Pin ${number}`)) number += 1;
  return `Pin ${number}`;
}

export async function pin(given) {
  const row = { ...given };
  if (isPinned(row)) return notify("This recipe is pinned already.");
  if (await edit((all) => [...all, { name: freeName(all), row }])) notify("Pinned.");
}

export const unpin = (gone) => edit((all) => all.filter((own) => own.name !== gone.name || !isSame(gone.row, own.row)));
export const renamePin = (index, name) => edit((all) => all.map((own, k) => (k === index ? { ...own, name } : own)));

if (!study.readOnly) {
  const reload = () => (queue = whileBusy(queue.then(load)));
  const isNeeded = () => ["decide", "explore"].includes(place.section);
  watch(() => [place.section, place.screen], () => isNeeded() && reload(), { immediate: true });
  // Another tab or a spreadsheet may have changed the file meanwhile.
  window.addEventListener("focus", () => isNeeded() && reload());
}
