// What a run costs from each source, such as the laboratory and a simulator.

import { computed } from "../shell/kit.js";
import { problemIn, question } from "./question.js";

export const hasSources = computed(() => Object.keys(question.form?.costs ?? {}).length > 0);

export const CostsForm = {
  setup() {
    const labelOf = (source) => (source === question.known.sources[0] ? "Cost of a real run" : `Cost of a run of ${source}`);
    return { question, labelOf, problem: computed(() => problemIn("costs")) };
  },
  template: `
    <div class="hw-row decide-options">
      <hw-number v-for="(cost, source) in question.form.costs" :key="source" v-model="question.form.costs[source]"
        :label="labelOf(source)" optional :min="0" stack-label placeholder="not given" class="decide-long" />
    </div>
    <p v-if="problem" class="decide-problem hw-bad" role="alert">{{ problem.message }}</p>
    <p class="hw-quiet">
      If you can make more runs of a related source, give the costs in any one unit, such as hours. Each run is then made in the
      way that promises most for its cost. Without costs, all are real runs.
    </p>`,
};
