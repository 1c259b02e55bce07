// Fitting and updating the model. The work goes on in the server, whichever screen is open.

import { go } from "./address.js";
import { change } from "./changes.js";
import { notify } from "./messages.js";
import { ask } from "./server.js";
import { isActive, refresh, study } from "./study.js";
import { computed, ref } from "./vue.js";

export const isRunning = computed(() => isActive(study.job));

/** Why the server would not start the last fit, as findings, with the versions that it refused. */
export const refused = ref(null);

/** `action` is "fit", or "update" to take in new results. The model's screen shows the progress. */
export async function fit(action = "fit") {
  refused.value = null;
  go("model/trust");
  try {
    await change(action, {}, { quiet: true });
  } catch (error) {
    refused.value = { findings: error.findings, versions: JSON.stringify(study.versions) };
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
