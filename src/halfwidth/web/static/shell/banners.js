// What holds on every screen: a lost server, a change that was not saved, a fit, a stale model.

import { isDamaged, place } from "./address.js";
import { conflict } from "./changes.js";
import { cancel, fit, isRunning, progress } from "./fitting.js";
import { connection } from "./server.js";
import { study } from "./study.js";
import { computed } from "./vue.js";

export const Banners = {
  setup() {
    const reasons = computed(() => (study.model?.stale ? study.model.reasons : null));
    // A new fit answers every reason, and an update only that of new results.
    const action = computed(() => (reasons.value.every((own) => own.action === "update") ? "update" : "fit"));
    return { action, cancel, conflict, connection, fit, isDamaged, isRunning, place, progress, reasons, study };
  },
  template: `
    <div class="hw-banners" aria-live="polite">
      <hw-notice v-if="connection.isLost" kind="bad" icon="cloud_off" title="The server does not answer.">
        Start it again, and this page will go on by itself.
        <template v-if="!study.readOnly">Every saved change is in the study's folder.</template>
      </hw-notice>
      <hw-notice v-if="study.trouble" kind="bad">{{ study.trouble }}</hw-notice>
      <hw-notice v-if="study.problem" kind="warning">{{ study.problem }}</hw-notice>
      <hw-notice v-if="isDamaged" kind="warning" icon="link_off">
        Part of this link is damaged, so those settings start afresh.
        <template #actions><q-btn outline label="Close" @click="isDamaged = false" /></template>
      </hw-notice>
      <hw-notice v-if="conflict" kind="bad" title="Your last change was not saved.">
        {{ conflict }}
        <template #actions><q-btn outline label="Close" @click="conflict = null" /></template>
      </hw-notice>
      <hw-notice v-if="isRunning && place.section !== 'model' && !connection.isLost" icon="hourglass_top" :title="progress.title + '.'">
        <span aria-live="off">{{ progress.text }}.</span>
        <template #actions><q-btn outline label="Cancel" @click="cancel" /></template>
      </hw-notice>
      <hw-notice v-if="reasons" kind="warning" icon="history" title="The model is out of date.">
        {{ reasons.map((own) => own.message).join(" ") }}
        <template v-if="!study.readOnly && study.sheet && !isRunning" #actions>
          <q-btn outline :label="action === 'update' ? 'Update the model' : 'Fit again'" @click="fit(action)" />
        </template>
      </hw-notice>
    </div>`,
};
