// The screen on which a study's inputs, results, goals and rules are defined.

import { computed, link, study } from "../shell/kit.js";
import { AimsForm } from "./aims-form.js";
import { CandidatesForm } from "./candidates-form.js";
import { CostsForm, hasSources } from "./costs-form.js";
import { obstacle, SavedTag, WithQuestion } from "./form-state.js";
import { InputsForm } from "./inputs-form.js";
import { question } from "./question.js";
import { ResultsForm } from "./results-form.js";
import { RulesForm } from "./rules-form.js";

export const Goal = {
  components: { AimsForm, CandidatesForm, CostsForm, InputsForm, ResultsForm, RulesForm, SavedTag, WithQuestion },
  setup() {
    const runs = computed(() => ({ label: study.versions.sheet ? "Get the next runs" : "Get the first runs", href: link("decide/runs") }));
    const next = computed(() => (study.versions.model ? { label: "Find recipes", href: link("decide/recipes") } : runs.value));
    return { question, study, obstacle, hasSources, runs, next, link };
  },
  template: `
    <hw-screen title="What can you set, and what do you want?" lead="Say it once. Plans, next runs and recipes all keep to it.">
      <template #actions>
        <SavedTag />
        <q-btn v-if="question.hasData && !obstacle" color="primary" v-bind="next" />
      </template>
      <WithQuestion>
        <hw-card title="Inputs" :hint="question.hasData ? 'A box that you leave empty takes its value from the data.' : 'What you can set for a run.'">
          <InputsForm />
          <CandidatesForm />
        </hw-card>
        <hw-card v-if="!question.known.results.length" title="Results" hint="What you measure after a run.">
          <ResultsForm />
        </hw-card>
        <hw-card v-if="question.form.results.some(Boolean) || question.form.aims.length" title="Goals and specs"
          hint="A spec is a limit that a measurement must meet. With no goal at all, runs are chosen to teach the model most.">
          <AimsForm />
        </hw-card>
        <hw-card v-if="question.form.inputs.length || question.form.rules.length" title="Rules"
          hint="Combinations that cannot be made, and shares that must add up. Most studies need few or none.">
          <RulesForm />
        </hw-card>
        <hw-card v-if="hasSources" title="Related sources"><CostsForm /></hw-card>
      </WithQuestion>
      <template v-if="question.form?.inputs.length || question.candidates" #next>
        <span v-if="obstacle" class="hw-quiet">{{ obstacle }}</span>
        <template v-else>
          <q-btn outline label="Plan a study of the effects" :href="link('decide/plan')" />
          <q-btn v-if="study.versions.model" outline v-bind="runs" />
          <q-btn color="primary" v-bind="next" />
        </template>
      </template>
    </hw-screen>`,
};
