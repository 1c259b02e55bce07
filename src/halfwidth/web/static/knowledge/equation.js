// An equation for a result: its form, its fitted constants, and whether it helped.

import { computed, interval, measured, nameAndUnit, ref, useAnswer, useLinked } from "../shell/kit.js";
import { EquationForm } from "./equation-form.js";
import { NoResult, Outcome } from "./outcome.js";

const Constants = {
  props: { target: Object },
  setup(props) {
    const errors = computed(() => props.target.findings.find((own) => "rmse_without" in own.numbers));
    const isKnown = (row) => row.std !== null;
    const estimate = (row) => measured(row.estimate, isKnown(row) ? row.upper - row.lower : NaN);
    const range = (row) => (isKnown(row) ? interval(row.lower, row.upper) : "not determined");
    return { errors, estimate, range, unit: computed(() => nameAndUnit(props.target.name).unit) };
  },
  template: `
    <div v-if="errors" class="hw-cards hw-learnt">
      <hw-stat label="Typical error without it" :value="$f.plain(errors.numbers.rmse_without, 3)" :unit="unit" />
      <hw-stat label="Typical error with it" :value="$f.plain(errors.numbers.rmse, 3)" :unit="unit" :kind="errors.code === 'equation_helps' ? 'good' : undefined" />
    </div>
    <div v-if="target.constants.length" class="hw-scroll" tabindex="0" role="group" aria-label="Fitted constants">
      <table class="hw-table">
        <thead>
          <tr><th scope="col">Constant</th><th scope="col" class="hw-num">Estimate</th><th scope="col" class="hw-num">{{ $f.percent(target.level) }} interval</th></tr>
        </thead>
        <tbody>
          <tr v-for="row in target.constants" :key="row.name">
            <th scope="row">{{ row.name }}</th><td class="hw-num">{{ estimate(row) }}</td><td class="hw-num">{{ range(row) }}</td>
          </tr>
        </tbody>
      </table>
    </div>`,
};

export const EquationScreen = {
  components: { Constants, EquationForm, NoResult, Outcome },
  setup() {
    const known = useAnswer("knowledge"), chosen = useLinked("result", null), isEdited = ref(false);
    const targetIn = (value) => value.targets.find((own) => own.name === chosen.value) ?? value.targets[0];
    // What was found is about the saved equation, so it goes as soon as another is being typed.
    const answer = computed(() => (known.value?.targets.length && !isEdited.value ? targetIn(known.value).answers.equation : undefined));
    return { answer, chosen, isEdited, known, targetIn };
  },
  template: `
    <hw-screen title="Equation" lead="If you know the form of the law, a few runs settle its constants, and the model can reach beyond them. The fit also tests whether the runs obey it.">
      <template v-if="known.shown?.targets.length > 1" #actions>
        <q-select :model-value="targetIn(known.shown).name" :options="known.shown.targets.map((own) => own.name)" label="Result" @update:model-value="chosen = $event" />
      </template>
      <hw-answer :of="known" v-slot="{ value }" waiting="Reading the sheet">
        <no-result v-if="!value.targets.length" :problem="value.problem" />
        <div v-else class="hw-knowledge-pair">
          <equation-form :key="targetIn(value).name" :known="value" :target="targetIn(value)" @edited="isEdited = $event" />
          <outcome title="Does the equation fit?" :answer="answer" :findings="targetIn(value).findings" :problem="isEdited ? null : value.problem"
            :can-fit="!isEdited && targetIn(value).equation !== null">
            <constants :target="targetIn(value)" />
            <template #empty>A fit estimates the constants, and compares the errors with the equation and without it.</template>
          </outcome>
        </div>
      </hw-answer>
      <template v-if="answer" #next><q-btn color="primary" label="Explore the model" icon-right="arrow_forward" href="#/explore" /></template>
    </hw-screen>`,
};
