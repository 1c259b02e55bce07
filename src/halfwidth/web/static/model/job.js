// A fit or an update: its progress, and then how it ended.

import { cancel, isRunning, progress, refused } from "../shell/fitting.js";
import { computed, link, ref, study, watch } from "../shell/kit.js";

const filesNow = () => JSON.stringify(study.versions);

export const Job = {
  setup() {
    // The last job is news only while the files are as it left them, or until it is closed.
    const filesAtEnd = ref(null);
    watch(() => `${study.job?.id} ${study.job?.state}`, () => (filesAtEnd.value = filesNow()), { immediate: true });
    const ended = computed(() => (!isRunning.value && filesAtEnd.value === filesNow() ? study.job : null));
    const failures = computed(() => {
      if (refused.value?.versions === filesNow()) return refused.value.findings;
      const error = ended.value?.state === "failed" && ended.value.error;
      return error ? [{ severity: "bad", message: error.error, remedies: error.remedies }] : [];
    });
    const update = computed(() => (ended.value?.kind === "update" && ended.value.state === "done" ? ended.value.result : null));
    const elapsed = computed(() => {
      const seconds = Math.floor(study.job.seconds ?? 0);
      return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    });
    return { cancel, elapsed, ended, failures, filesAtEnd, isRunning, link, progress, study, update };
  },
  template: `
    <hw-card v-if="isRunning" :title="progress.title" hint="You can go on to other screens meanwhile.">
      <template #actions><q-btn outline label="Cancel" @click="cancel" /></template>
      <q-linear-progress rounded size="8px" :value="progress.share ?? 0" :indeterminate="progress.share === null" :aria-label="progress.title" />
      <div class="model-progress"><span role="status">{{ progress.text }}</span><span class="hw-quiet">{{ elapsed }}</span></div>
    </hw-card>
    <hw-card v-else-if="failures.length" :title="study.job?.kind === 'update' ? 'The model was not updated' : 'The model was not fitted'">
      <template #actions><q-btn outline label="Go to the sheet" :href="link('data/sheet')" /></template>
      <hw-findings :findings="failures" />
    </hw-card>
    <hw-notice v-else-if="ended?.state === 'cancelled'" title="Cancelled.">Nothing in the study was changed.</hw-notice>
    <hw-card v-else-if="update" title="The model has taken in the new results" hint="It predicted them first, which is the fairest test of it.">
      <template #actions><q-btn flat round dense icon="close" aria-label="Close" @click="filesAtEnd = null" /></template>
      <p v-for="own in update.targets" :key="own.name" class="hw-lines"><strong>{{ own.name }}.</strong> {{ own.text }}</p>
      <hw-findings :findings="update.findings" />
    </hw-card>`,
};
