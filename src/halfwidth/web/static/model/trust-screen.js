// The model's first screen.

import { IntakeDialog } from "../data/intake.js";
import { computed, counted, fit, isRunning, link, ref, study, useAnswer, useLinked } from "../shell/kit.js";
import { adviceOn } from "./advice.js";
import { Job } from "./job.js";
import { Ready } from "./ready.js";
import { KINDS, Tests, Verdict } from "./verdict.js";

const LEAD = "A model predicts each result with an interval, and is tested on rows that it has not seen.";

export const TrustScreen = {
  components: { IntakeDialog, Job, Ready, Tests, Verdict },
  setup() {
    // The sheet matters too, since findings name its rows.
    const answer = useAnswer("verdicts", () => study.versions.model && {}, { on: ["model", "sheet"], method: "GET" });
    const chosen = useLinked("result", ""), isAdding = ref(false);
    const target = computed(() => answer.shown?.targets.find((own) => own.name === chosen.value) ?? answer.shown?.targets[0]);
    const lead = computed(() => {
      const rows = answer.value && target.value?.rows;
      if (study.model?.stale) return "These tests are of the model as it was last fitted.";
      return rows ? `Fitted on ${counted(rows, "row")}, and tested on rows that it had not seen.` : LEAD;
    });

    function takeIn() {
      if (study.model.reasons.length && study.model.reasons.every((own) => own.action === "update")) fit("update");
    }

    return { KINDS, adviceOn, answer, chosen, fit, isAdding, isRunning, lead, link, study, takeIn, target };
  },
  template: `
    <hw-screen :title="study.versions.model ? 'What to trust' : 'The model'" :lead="lead">
      <template v-if="study.versions.model" #actions>
        <q-btn v-if="answer.value?.report" flat icon="open_in_new" label="Full report" href="api/files/report.html" target="_blank" />
        <q-btn v-if="study.sheet" outline icon="add" label="Add new results" :disable="isRunning" @click="isAdding = true" />
        <q-btn color="primary" label="Explore the model" icon-right="arrow_forward" :href="link('explore')" />
      </template>
      <Job />
      <hw-answer v-if="study.versions.model" :of="answer" waiting="Opening the model" v-slot="{ value }">
        <div v-if="value.targets.length > 1" class="model-targets" role="group" aria-label="Results">
          <button v-for="own in value.targets" :key="own.name" :class="'hw-' + KINDS[adviceOn(own).tone]" :aria-pressed="own === target" @click="chosen = own.name">
            <hw-name :name="own.name" />
            <span class="hw-tag">{{ adviceOn(own).text }}</span>
          </button>
        </div>
        <Verdict v-if="target" :key="target.name" :target="target" :level="value.level" :general="value.findings">
          <hw-card v-if="value.joint.length" title="All the results at once"><Tests :verdicts="value.joint" /></hw-card>
        </Verdict>
      </hw-answer>
      <hw-empty v-else-if="!study.sheet" icon="table_chart" title="A model needs your runs">
        Bring in a sheet with a row for each run, and a column for each input and result.
        <template #actions><q-btn color="primary" label="Add data" :href="link('data')" /></template>
      </hw-empty>
      <Ready v-else-if="!isRunning" />
      <IntakeDialog v-model="isAdding" title="Add new results" append-only @done="takeIn" />
    </hw-screen>`,
};
