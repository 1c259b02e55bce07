// Before the first fit: what would be predicted from what, and whatever stands in the way.

import { TargetQuestion } from "../data/column-controls.js";
import { canBeFitted, isInput, isTarget, useReading } from "../data/reading.js";
import { fit, link } from "../shell/kit.js";

export const Ready = {
  components: { TargetQuestion },
  setup: () => ({ answer: useReading(), canBeFitted, fit, isInput, isTarget, link }),
  template: `
    <hw-answer :of="answer" waiting="Reading the sheet" v-slot="{ value }">
      <TargetQuestion :reading="value" />
      <hw-findings v-if="value.problem" :findings="[value.problem]">
        <q-btn outline label="Go to the sheet" :href="link('data/sheet')" />
      </hw-findings>
      <hw-card :title="canBeFitted(value) ? 'Ready to fit' : 'Not ready yet'" :hint="'From the ' + $f.counted(value.rows, 'row') + ' of your sheet.'">
        <div class="model-plan">
          <div>
            <h3>From these inputs</h3>
            <div class="hw-row"><hw-name v-for="own in value.columns.filter(isInput)" class="hw-tag hw-note" :name="own.name" /></div>
          </div>
          <q-icon name="arrow_forward" />
          <div>
            <h3>Predict</h3>
            <div class="hw-row"><hw-name v-for="own in value.columns.filter(isTarget)" class="hw-tag hw-good" :name="own.name" /></div>
          </div>
        </div>
        <div class="hw-row">
          <q-btn color="primary" label="Fit the model" :disable="!canBeFitted(value)" @click="fit()" />
          <q-btn flat label="Change the roles" :href="link('data/columns')" />
        </div>
      </hw-card>
    </hw-answer>`,
};
