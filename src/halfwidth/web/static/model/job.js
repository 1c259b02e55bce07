// A fit or an update: its progress, and then how it ended.

import { cancel, dismiss, ended, isRunning, progress } from "../shell/fitting.js";
import { computed, link, study } from "../shell/kit.js";
import { Tests } from "./verdict.js";

export const Job = {
  components: { Tests },
  setup() {
    const failures = computed(() => {
      const error = ended.value?.state === "failed" && ended.value.error;
      return error ? [{ severity: "bad", message: error.error, remedies: error.remedies }] : [];
    });
    const update = computed(() => (ended.value?.kind === "update" && ended.value.state === "done" ? ended.value.result : null));
    const elapsed = computed(() => {
      const seconds = Math.floor(study.job.seconds ?? 0);
      return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    });
    return { cancel, dismiss, elapsed, ended, failures, isRunning, link, progress, update };
  },
  template: `
    <hw-card v-if="isRunning" :title="progress.title" hint="You can go on to other screens meanwhile.">
      <template #actions><q-btn outline label="Cancel" @click="cancel" /></template>
      <q-linear-progress rounded size="8px" :value="progress.share ?? 0" :indeterminate="progress.share === null" :aria-label="progress.title" />
      <div class="model-progress"><span role="status">{{ progress.text }}</span><span class="hw-quiet">{{ elapsed }}</span></div>
    </hw-card>
    <hw-card v-else-if="failures.length" :title="ended.kind === 'update' ? 'The model was not updated' : 'The model was not fitted'">
      <template #actions>
        <q-btn outline label="Go to the sheet" :href="link('data/sheet')" />
        <q-btn outline label="Go to the options" :href="link('model/options')" />
      </template>
      <hw-findings :findings="failures" />
    </hw-card>
    <hw-notice v-else-if="ended?.state === 'cancelled'" title="Cancelled.">Nothing in the study was changed.</hw-notice>
    <hw-card v-else-if="update" title="The model has taken in the new results">
      <template #actions><q-btn flat round dense icon="close" aria-label="Close" @click="dismiss" /></template>
      <div v-for="own in update.targets" :key="own.name">
        <p class="hw-lines"><strong>{{ own.name }}.</strong> {{ own.text }}</p>
        <Tests v-if="own.verdict" :verdicts="[own.verdict]" />
      </div>
      <hw-findings :findings="update.findings" />
    </hw-card>`,
};
