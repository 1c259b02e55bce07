// What each of these screens has: the wait for the model, what to know of it, and a link to share.

import { write } from "../shell/address.js";
import { copy, ref, study } from "../shell/kit.js";
import { description, isNewModel, lost, model, stateRow } from "./setting.js";
import { listed } from "./words.js";

const KINDS = { good: "good", unsure: "note", bad: "warning" };

/** A study has a screen for this. A model that is served alone has only what its file says. */
const Trust = {
  setup: () => ({ isOpen: ref(false), KINDS, model }),
  template: `
    <hw-notice class="ex-trust" :kind="KINDS[model.trust.tone]">
      {{ model.trust.text }}
      <template v-if="model.verdict" #actions><q-btn flat dense label="See the tests" @click="isOpen = true" /></template>
    </hw-notice>
    <q-dialog v-model="isOpen" aria-label="The tests of the model">
      <hw-card class="hw-dialog ex-verdicts" title="The tests of the model" tabindex="0">
        <template #actions><q-btn outline label="Close" v-close-popup /></template>
        <template v-for="(lines, target) in model.verdict" :key="target">
          <h3>{{ target }}</h3>
          <p v-for="line in lines">{{ line }}</p>
        </template>
      </hw-card>
    </q-dialog>`,
};

export const Frame = {
  components: { Trust },
  props: { title: String, lead: String },
  setup() {
    function copyLink() {
      stateRow();
      copy(write());
    }

    return { copyLink, description, isNewModel, listed, lost, model, study };
  },
  template: `
    <hw-screen :title="title" :lead="lead">
      <template v-if="model" #actions>
        <slot name="actions" />
        <q-btn outline icon="link" label="Copy a link" @click="copyLink" />
      </template>
      <template v-if="model">
        <Trust v-if="study.readOnly" />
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
