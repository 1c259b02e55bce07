// Changing the study's files, and taking changes back. Each names the versions that it saw.

import { whileBusy } from "./loading.js";
import { notify, showCommand } from "./messages.js";
import { ask, Refusal } from "./server.js";
import { adopt, isWriting, outsideChanges, refresh, study } from "./study.js";
import { ref, shallowReactive, watch } from "./vue.js";

/** Why the last change was not saved, if its file had been changed elsewhere. */
export const conflict = ref(null);

/** Steps that can be undone and redone, the next one last. Each has a `label` and its `edits`. */
export const steps = { undo: shallowReactive([]), redo: shallowReactive([]) };

const CHANGED_MEANWHILE = "The study was changed in another tab or program meanwhile. This page now shows that change.";

let queue = Promise.resolve();

const outsideCount = () => outsideChanges.sheet + outsideChanges.settings;

function forgetSteps() {
  steps.undo.length = steps.redo.length = 0;
}

watch(outsideCount, forgetSteps, { flush: "sync" });

async function send(route, body, query) {
  const versions = Object.fromEntries(Object.entries(study.versions).map(([key, own]) => [key, own ?? ""]));
  isWriting.value = true;
  try {
    const reply = await (body instanceof Blob
      ? ask(route, body, { query: { sheet_version: versions.sheet, settings_version: versions.settings, ...query } })
      : ask(route, { versions, ...body }, { query }));
    adopt(reply.study ?? (await ask("study")));
    conflict.value = null;
    if (reply.command) showCommand(reply.command);
    return reply;
  } finally {
    isWriting.value = false;
  }
}

/** Run `write` after the changes before it, unless the files have meanwhile been changed outside. */
function inTurn(write, quiet) {
  const seen = outsideCount();
  const done = queue.then(async () => {
    try {
      if (outsideCount() !== seen) throw new Refusal(409, { error: CHANGED_MEANWHILE, code: "conflict" });
      return await write();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await refresh();
      if (error.code === "conflict") conflict.value = error.message;
      else if (quiet) throw error;
      else notify(`That was not saved. ${error.message}`, "bad");
      return null;
    }
  });
  queue = done.catch(() => {});
  return whileBusy(done);
}

/**
 * Resolves to the server's reply, or to null if it refused, which is then shown. With `quiet`, a
 * refusal other than a conflict is thrown for the caller to show. With `undo`, a few words that
 * say what was done, the change can be taken back.
 */
export function change(route, body = {}, { quiet = false, undo, query } = {}) {
  return inTurn(async () => {
    const before = study.versions.sheet, reply = await send(route, body, query);
    const isRecorded = undo && reply.undo?.length > 0;
    const restoresSheet = isRecorded && reply.undo.some((edit) => edit.op !== "settings");
    // The earlier steps name rows, which may be others now.
    if (study.versions.sheet !== before && !restoresSheet) forgetSteps();
    if (isRecorded) {
      steps.undo.push({ label: undo, edits: reply.undo });
      steps.redo.length = 0;
    }
    return reply;
  }, quiet);
}

function retrace(from, to) {
  return inTurn(async () => {
    const step = from.at(-1);
    if (step === undefined) return null;
    const reply = await send("sheet/edit", { edits: step.edits });
    from.pop();
    to.push({ label: step.label, edits: reply.undo });
    return step;
  });
}

/** Each resolves to the step that it took, or to null. */
export const undo = () => retrace(steps.undo, steps.redo);
export const redo = () => retrace(steps.redo, steps.undo);
