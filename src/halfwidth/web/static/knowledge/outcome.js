// Whether some knowledge helped; or, while the model has not been fitted with it, the way to find out.

import { change, computed, isRunning, ref, study, watch } from "../shell/kit.js";

const KINDS = { good: "good", unsure: "warning", bad: "bad", plain: "note" };
const refusal = ref(null);
// A fit that failed is news only until the study changes.
const outdatedJob = ref(null);

watch(() => JSON.stringify(study.versions), () => {
  refusal.value = null;
  if (!isRunning.value) outdatedJob.value = study.job?.id;
}, { flush: "sync" });

/** Unlike the shell's own, this stays on the screen, where the answer will appear. */
export async function fitHere() {
  refusal.value = null;
  await change("fit", {}, { quiet: true }).catch((error) => (refusal.value = error.findings));
}

export const Outcome = {
  props: { title: String, answer: Object, findings: Array, problem: Object, canFit: Boolean },
  setup(props) {
    const obstacles = computed(() => {
      const { id, error } = study.job ?? {};
      if (refusal.value) return refusal.value;
      if (props.problem) return [{ ...props.problem, severity: "bad" }];
      return error && id !== outdatedJob.value ? [{ severity: "bad", message: error.error, remedies: error.remedies }] : [];
    });
    return { KINDS, fitHere, isRunning, obstacles };
  },
  template: `
    <hw-card :title="title">
      <template v-if="answer">
        <hw-notice :kind="KINDS[answer.tone]" :title="answer.text" />
        <slot />
        <hw-findings :findings="findings" />
      </template>
      <div v-else-if="isRunning" class="hw-waiting" role="status"><q-spinner color="primary" size="20px" /> Fitting the model…</div>
      <template v-else>
        <hw-findings :findings="obstacles" />
        <hw-empty v-if="!obstacles.length" icon="balance" title="Not known yet">
          <slot name="empty" />
          <template v-if="canFit" #actions><q-btn color="primary" label="Fit and find out" @click="fitHere" /></template>
        </hw-empty>
        <div v-else-if="canFit && !problem" class="hw-next"><q-btn outline label="Fit again" @click="fitHere" /></div>
      </template>
    </hw-card>`,
};

/** What both screens show while no column is a result. */
export const NoResult = {
  props: { problem: Object },
  template: `
    <hw-findings v-if="problem" :findings="[{ ...problem, severity: 'bad' }]" />
    <hw-empty icon="table_chart" title="The sheet has no result to predict yet">
      Mend the sheet, and say which column is measured.
      <template #actions><q-btn color="primary" label="Go to the data" href="#/data" /></template>
    </hw-empty>`,
};
