// The profiler: each target against each input, through the setting.

import { computed, link, percent } from "../shell/kit.js";
import { Frame } from "./frame.js";
import { Inputs } from "./inputs.js";
import { Prediction } from "./prediction.js";
import { useProfile } from "./profile.js";
import { axisOf } from "./scales.js";
import { level, model } from "./setting.js";
import { WORKS } from "./words.js";

export const Profiler = {
  components: { Frame, Inputs, Prediction },
  setup() {
    const { answer, profile } = useProfile({ curves: true });
    const panels = computed((before) => {
      const outputs = [...(model.value?.outputs ?? []), ...(profile.value?.here.works ? [WORKS] : [])];
      return outputs.map((output) => {
        const axis = before?.find((own) => own.output === output)?.axis;
        return { output, axis: profile.value && axisOf(profile.value, output, axis) };
      });
    });
    return { answer, level, link, model, panels, percent, profile };
  },
  template: `
    <Frame title="Profiler" has-setting lead="Each curve changes one input, and leaves the others as they are set.">
      <div class="ex-layout" :class="{ 'ex-waiting': answer.outdated }">
        <div class="hw-stack">
          <p v-if="model.relations.length" class="hw-quiet">
            As in the data, {{ model.relations.join(", and ") }}. When you move one of these, the others follow unless you lock them.
          </p>
          <Inputs :profile="profile" :panels="panels" />
          <ul class="ex-key">
            <li class="ex-inside">Prediction, with the {{ percent(level) }} interval for one new run</li>
            <template v-if="model.has_domain">
              <li class="ex-outside">Outside the data</li>
              <li class="ex-data">Where the runs lie</li>
            </template>
            <li v-if="Object.keys(profile?.specs ?? {}).length" class="ex-limit">Spec</li>
          </ul>
        </div>
        <Prediction :answer="answer" :profile="profile" />
      </div>
      <template v-if="model?.has_chances" #next>
        <q-btn outline label="Find the best recipe" icon-right="arrow_forward" :href="link('decide/recipes')" />
      </template>
    </Frame>`,
};
