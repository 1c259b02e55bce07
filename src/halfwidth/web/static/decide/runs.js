// The screen of a campaign: get some runs, make them, enter their results, and ask again.

import { computed, link, onActivated, onDeactivated, ref, study, useAnswer, useLinked, watch } from "../shell/kit.js";
import { askWhenSaved, LongAnswer, Remarks } from "./asking.js";
import { CostsForm, hasSources } from "./costs-form.js";
import { obstacle, WithGoal } from "./form-state.js";
import { NewRuns } from "./new-runs.js";
import { Progress } from "./progress.js";
import { asked, isReady, question } from "./question.js";
import { WaitingRuns } from "./waiting-runs.js";
import { goalText, shortUnitOf } from "./words.js";

// A judgement: up to so many results, the runs are chosen in seconds, and so without being asked for.
const QUICK_RESULTS = 300;

export const Runs = {
  components: { CostsForm, LongAnswer, NewRuns, Progress, Remarks, WaitingRuns, WithGoal },
  setup() {
    const count = useLinked("runs", 5), margin = useLinked("margin", null);
    const sheet = useAnswer("decide/runs", undefined, { on: ["sheet", "settings"] });
    const onlyGoal = computed(() => {
      const goals = question.form?.aims.filter((aim) => aim.direction !== null) ?? [];
      return goals.length === 1 ? goals[0].what : null;
    });
    const request = () => asked({ runs: count.value, margin: onlyGoal.value ? margin.value : null });
    const answer = useAnswer("decide/next", request, { manual: true, on: ["sheet", "settings"] });

    // The next step is to make the runs that wait, or to fit a finished plan, so others must be asked for.
    const wantsMore = ref(false), isVisible = ref(true);
    const showsRuns = computed(() => sheet.value && (wantsMore.value || !(sheet.value.waiting || sheet.value.is_planned)));
    watch(() => study.versions.sheet, () => (wantsMore.value = false));
    onActivated(() => (isVisible.value = true));
    onDeactivated(() => (isVisible.value = false));

    function suggest() {
      wantsMore.value = true;
      return answer.value ?? askWhenSaved(answer);
    }

    let askedFor = null;
    watch(
      () => [isVisible.value, isReady.value, sheet.value, JSON.stringify([request(), study.versions.sheet, study.versions.settings])],
      ([visible, ready, runs, key]) => {
        const isWorthIt = runs && !runs.is_planned && runs.done <= QUICK_RESULTS && (runs.done > 0 || !runs.waiting);
        if (!visible || !ready || !isWorthIt || obstacle.value || (key === askedFor && !answer.dropped)) return;
        askedFor = key;
        answer.ask();
      },
      { immediate: true },
    );

    const remedies = { runs: (value) => (count.value = Number(value)), margin: (value) => (margin.value = Number(value)) };
    const isPlanDone = computed(() => sheet.value?.is_planned && !sheet.value.waiting);
    const hasModel = computed(() => Boolean(study.model && !study.model.stale));
    const nextStep = computed(() => (hasModel.value
      ? { label: "Find recipes", href: link("decide/recipes") }
      : { label: study.model ? "Update the model" : "Fit a model", href: link("model") }));
    return {
      question, goalText, hasSources, count, margin, onlyGoal, sheet, answer, showsRuns, isPlanDone, hasModel, nextStep, suggest, remedies, link, shortUnitOf,
    };
  },
  template: `
    <hw-screen title="Next runs" lead="Work in rounds: get a few runs, make them, and enter what you measured. Each round learns from the last.">
      <template v-if="sheet.value?.file" #actions>
        <span class="hw-tag hw-good">{{ sheet.value.done.toLocaleString("en") }} done</span>
        <span v-if="sheet.value.waiting" class="hw-tag hw-note">{{ sheet.value.waiting.toLocaleString("en") }} waiting</span>
        <span v-if="sheet.value.failed" class="hw-tag hw-warning">{{ sheet.value.failed.toLocaleString("en") }} failed</span>
      </template>
      <WithGoal>
        <hw-answer v-if="!sheet.shown || sheet.shown.runs.length" :of="sheet" waiting="Reading the sheet" v-slot="{ value }">
          <WaitingRuns :sheet="value" />
        </hw-answer>
        <hw-notice v-if="isPlanDone" kind="good" title="The planned runs are done.">
          {{ hasModel ? "The model has their results." : "A model will now estimate the effects that you planned for." }}
          <template #actions><q-btn color="primary" v-bind="nextStep" /></template>
        </hw-notice>
        <hw-card v-if="sheet.shown" title="The next round"
          :hint="goalText() || 'There is no goal, so the runs are those that teach the model most.'">
          <template #actions><q-btn flat :label="question.hasGoal ? 'Change the goal' : 'Set a goal'" :href="link('decide/goal')" /></template>
          <div class="hw-row decide-options">
            <hw-number v-model="count" label="Runs in a round" whole :min="1" :max="400" />
            <hw-number v-if="onlyGoal && sheet.shown.done" v-model="margin" label="Gain that matters" :unit="shortUnitOf(onlyGoal)"
              optional :min="0" stack-label placeholder="automatic" />
            <q-btn v-if="!showsRuns || !(answer.value || answer.waiting)" :color="showsRuns ? 'primary' : undefined"
              :outline="!showsRuns" :label="sheet.shown.waiting ? 'Suggest more meanwhile' : 'Suggest runs'" @click="suggest" />
          </div>
          <CostsForm v-if="hasSources" />
        </hw-card>
        <LongAnswer :of="answer" :waiting="showsRuns ? 'Choosing the runs' : 'Working out the progress'" :remedies="remedies"
          v-slot="{ value }">
          <Remarks :findings="value.findings" :remedies="remedies" command="suggest">
            <NewRuns v-if="showsRuns && value.runs" :found="value" name="runs" :title="sheet.value.file ? 'Suggested runs' : 'The first runs'"
              :hint="value.cost ? 'Together they cost ' + $f.plain(value.cost) + '. Every prediction is for a real run.' : 'The most useful comes first.'" />
            <Progress v-if="value.so_far" :so-far="value.so_far" :level="value.level">
              <template #advice>
                <q-btn v-if="value.so_far.should_stop" outline v-bind="nextStep" />
              </template>
            </Progress>
          </Remarks>
        </LongAnswer>
      </WithGoal>
      <template v-if="sheet.value?.done && !sheet.value.waiting && !isPlanDone" #next>
        <span class="hw-quiet">Enough runs?</span>
        <q-btn outline v-bind="nextStep" />
      </template>
    </hw-screen>`,
};
