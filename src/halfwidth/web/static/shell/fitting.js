// Fitting and updating the model. The work goes on in the server, whichever screen is open.

import { go } from "./address.js";
import { change } from "./changes.js";
import { notify } from "./messages.js";
import { ask } from "./server.js";
import { isActive, refresh, study } from "./study.js";
import { computed, ref, shallowRef, watch } from "./vue.js";

export const isRunning = computed(() => isActive(study.job));

// How the last attempt ended, and the versions of the files at that time.
const ending = shallowRef(null);
// The job that this page has seen under way.
const followed = ref(null);

const filesNow = () => JSON.stringify(study.versions);

/** The job that has just ended. It is news only while the files are as it left them. */
export const ended = computed(() => (!isRunning.value && ending.value?.files === filesNow() ? ending.value.job : null));

export function dismiss() {
  ending.value = null;
}

watch(() => [study.job, followed.value], ([job]) => {
  if (isActive(job)) {
    followed.value = job.id;
  } else if (job && job.id === followed.value) {
    followed.value = null;
    ending.value = { job, files: filesNow() };
  }
});

/** `action` is "fit", or "update" to take in new results. The model's screen shows the progress. */
export async function fit(action = "fit") {
  dismiss();
  go("model/trust");
  try {
    followed.value = (await change(action, {}, { quiet: true }))?.job.id ?? null;
  } catch (error) {
    ending.value = { job: { kind: action, state: "failed", error: { ...error.reply, error: error.message } }, files: filesNow() };
  }
}

export async function cancel() {
  await ask(`jobs/${study.job.id}/cancel`, {}).catch((error) => notify(error.message, "bad"));
  await refresh();
}

/** What the running job is doing, and the share of that which is done, or null if it cannot tell. */
export const progress = computed(() => {
  const { kind, stage } = study.job ?? {};
  const count = stage?.total ? `${stage.done} of ${stage.total} ${stage.unit ?? ""}`.trim() : "";
  return {
    title: kind === "update" ? "Updating the model" : "Fitting the model",
    text: [stage?.label ?? "Starting", count].filter(Boolean).join(": "),
    share: stage?.total ? stage.done / stage.total : null,
  };
});
