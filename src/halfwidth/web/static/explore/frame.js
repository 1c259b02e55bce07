// What each of these screens has: the wait for the model, what to know of it, and a link to share.

import { copy, currentAddress } from "../shell/kit.js";
import { description, isNewModel, lost, model, startOver, stateRow } from "./setting.js";
import { Doubts, Praise } from "./trust.js";
import { listed } from "./words.js";

export const Frame = {
  components: { Doubts, Praise },
  props: { title: String, lead: String, hasSetting: Boolean },
  setup() {
    function copyLink() {
      stateRow();
      copy(currentAddress());
    }

    return { copyLink, description, isNewModel, listed, lost, model, startOver };
  },
  template: `
    <hw-screen :title="title" :lead="lead">
      <template v-if="model" #actions>
        <Praise />
        <q-btn v-if="hasSetting" flat :icon="$q.screen.xs ? undefined : 'restart_alt'" label="Start over" @click="startOver" />
        <q-btn outline :icon="$q.screen.xs ? undefined : 'link'" label="Copy a link" @click="copyLink" />
      </template>
      <template v-if="model">
        <Doubts />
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
