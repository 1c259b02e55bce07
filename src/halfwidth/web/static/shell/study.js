// The study as the server last described it. Its folder is the only state, so it is asked often.

import { exchange, Refusal } from "./server.js";
import { reactive, ref } from "./vue.js";

// Judgements: a change made outside is seen before a person has switched back to this window, and
// a progress bar moves. A server that has not answered so cheap a question for long is gone.
const EVERY_MS = 1500, DURING_A_JOB_MS = 500, PATIENCE_MS = 30_000;

/** The reply of GET api/study. The version of a file that is absent is null. */
export const study = reactive({
  isKnown: false,
  readOnly: true,
  trouble: null,
  versions: { sheet: null, settings: null, model: null },
  sheet: null,
  model: null,
  job: null,
});

/** How often the sheet, and how often the settings, were found changed by someone else. */
export const outsideChanges = reactive({ sheet: 0, settings: 0 });

/** While this page writes, what the server says could not be told from a change by someone else. */
export const isWriting = ref(false);

let turns = 0, applied = 0, timer = null;

export const isActive = (job) => job?.state === "waiting" || job?.state === "running";

/** What has not changed is left alone, so that nothing is drawn again for it. */
function assign(found) {
  for (const [key, value] of Object.entries(found)) {
    if (JSON.stringify(study[key]) !== JSON.stringify(value)) study[key] = value;
  }
}

function apply(found, isOwn) {
  const versions = Object.fromEntries(Object.keys(study.versions).map((key) => [key, found.versions[key] || null]));
  const changed = Object.keys(outsideChanges).filter((key) => study.isKnown && versions[key] !== study.versions[key]);
  assign({ ...found, versions, readOnly: found.mode === "serve", trouble: null, isKnown: true });
  if (!isOwn) for (const key of changed) outsideChanges[key] += 1;
}

function askAgainSoon() {
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, isActive(study.job) ? DURING_A_JOB_MS : EVERY_MS);
}

/** Take the study as it is after a change that this page has made. */
export function adopt(found) {
  applied = ++turns;
  apply(found, true);
  askAgainSoon();
}

export async function refresh() {
  const turn = ++turns;
  try {
    const found = await exchange("study", undefined, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (turn > applied && !isWriting.value) {
      applied = turn;
      apply(found, false);
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    study.trouble = error.status === 0 ? null : error.message;
  } finally {
    askAgainSoon();
  }
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
