// What each of these screens has: the wait for the model, what to know of it, and a link to share.

import { copy, currentAddress, ref, study } from "../shell/kit.js";
import { description, isNewModel, lost, model, startOver, stateRow } from "./setting.js";
import { listed } from "./words.js";

const ICONS = { good: "verified", unsure: "help_outline", bad: "warning" };

/** A study has a screen for this. A model that is served alone has only what its file says. */
const Trust = {
  setup: () => ({ isOpen: ref(false), ICONS, model }),
  template: `
    <q-btn flat :icon="ICONS[model.trust.tone]" label="Can I trust it?" @click="isOpen = true" />
    <q-dialog v-model="isOpen" aria-label="The tests of the model">
      <hw-card class="hw-dialog ex-verdicts" title="The tests of the model" tabindex="0">
        <template #actions><q-btn outline label="Close" v-close-popup /></template>
        <hw-notice :kind="{ good: 'good', unsure: 'note', bad: 'warning' }[model.trust.tone]">{{ model.trust.text }}</hw-notice>
        <template v-for="(lines, target) in model.verdict" :key="target">
          <h3>{{ target }}</h3>
          <p v-for="line in lines">{{ line }}</p>
        </template>
      </hw-card>
    </q-dialog>`,
};

export const Frame = {
  components: { Trust },
  props: { title: String, lead: String, hasSetting: Boolean },
  setup() {
    function copyLink() {
      stateRow();
      copy(currentAddress());
    }

    return { copyLink, description, isNewModel, listed, lost, model, startOver, study };
  },
  template: `
    <hw-screen :title="title" :lead="lead">
      <template v-if="model" #actions>
        <Trust v-if="study.readOnly" />
        <q-btn v-if="hasSetting" flat icon="restart_alt" :label="$q.screen.xs ? undefined : 'Start over'" aria-label="Start over" @click="startOver" />
        <q-btn outline icon="link" :label="$q.screen.xs ? undefined : 'Copy a link'" aria-label="Copy a link" @click="copyLink" />
      </template>
      <template v-if="model">
        <hw-notice v-if="model.trust.tone === 'bad' && !study.model?.stale" kind="warning">{{ model.trust.text }}</hw-notice>
        <hw-notice v-if="lost.length || isNewModel">
          <template v-if="isNewModel">The model has been updated, and these figures are the new one's. </template>
          <template v-if="lost.length">The earlier setting had no value that suits this model for {{ listed(lost) }}, so a typical one is used.</template>
          <template #actions><q-btn flat dense label="Close" @click="lost = []; isNewModel = false" /></template>
        </hw-notice>
        <slot />
      </template>
      <hw-answer v-else :of="description" waiting="Opening the model" />
      <template v-if="model && $slots.next" #next><slot name="next" /></template>
    </hw-screen>`,
};
