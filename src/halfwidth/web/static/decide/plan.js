// The screen that plans a study: the runs that estimate chosen effects best, and their power.

import { computed, ref, study, useAnswer, useLinked } from "../shell/kit.js";
import { askWhenSaved, LongAnswer, Remarks } from "./asking.js";
import { Choice, TextField } from "./fields.js";
import { WithGoal } from "./form-state.js";
import { NewRuns } from "./new-runs.js";
import { PowerSummary } from "./power.js";
import { asked, question } from "./question.js";
import { stemOf } from "./words.js";

const EFFECTS = [
  { value: "linear", label: "Main effects", hint: "Which inputs matter at all." },
  { value: "interactions", label: "With interactions", hint: "Also how two inputs act together." },
  { value: "quadratic", label: "With curvature too", hint: "A response surface, to find an optimum." },
];
const CRITERIA = [
  { value: "D", label: "Precise effects (D-optimal)" },
  { value: "I", label: "Precise predictions (I-optimal)" },
];
// What a plan takes if it is not told otherwise. These are left out of the command.
const IMPLIED = { effect: 2, block_ratio: 1, criterion: "D" };
const USUAL = { effects: "interactions", further: "", runs: null, n_blocks: null, centre: null, repeats: null, ...IMPLIED };

/** A study's file may hold a plan that was written by hand. */
function asOptions({ terms, ...others }) {
  if (!terms) return others;
  const effects = EFFECTS.find((own) => terms.includes(own.value))?.value ?? "linear";
  return { ...others, effects, further: terms.filter((own) => own !== effects).join(", ") };
}

/** Most runs of a plan have the same note. The rest of one is a reason that is seldom needed. */
const reason = (note) => (note.startsWith("planned") ? "" : note.split(/[,;]/)[0]);

export const Plan = {
  components: { Choice, LongAnswer, NewRuns, PowerSummary, Remarks, TextField, WithGoal },
  setup() {
    const chosen = useLinked("plan", {}), judgesSheet = ref(false);
    const options = computed(() => ({ ...USUAL, ...asOptions(question.plan), ...chosen.value }));
    const set = (name, value) => (chosen.value = { ...chosen.value, [name]: value });
    const shared = computed(() => question.form?.inputs.filter((own) => own.per_batch).map((own) => stemOf(own.name)) ?? []);

    function request() {
      const isImplied = ([name, value]) => value === IMPLIED[name] && !(name in question.plan);
      const said = Object.fromEntries(Object.entries(options.value).filter((own) => !isImplied(own)));
      const { effects, further, effect, block_ratio, ...ofAPlan } = said;
      const both = { terms: [effects, further].filter(Boolean), effect, block_ratio };
      return asked(judgesSheet.value ? { ...both, assess: true } : { ...both, ...ofAPlan });
    }

    const answer = useAnswer("decide/plan", request, { manual: true, on: ["sheet", "settings"] });

    function make(judge = false) {
      judgesSheet.value = judge;
      return askWhenSaved(answer);
    }

    /** The figure counts the sheet's runs too, and its blocks keep their size. */
    function resize(power) {
      const planned = answer.value.runs.recipes.length, runs = planned + power.needed - power.runs;
      if (options.value.n_blocks > 1) set("n_blocks", Math.ceil((options.value.n_blocks * runs) / planned));
      set("runs", runs);
      make();
    }

    const remedies = Object.fromEntries(["runs", "n_blocks", "centre", "repeats"].map((name) => [name, (value) => {
      set(name, Number(value));
      make();
    }]));
    remedies.terms = (terms) => set("further", [terms].flat().join(", "));
    return { study, options, set, shared, answer, make, resize, remedies, reason, EFFECTS, CRITERIA };
  },
  template: `
    <hw-screen title="Plan a study" lead="Choose the runs that measure each effect best, and see what they can show before you make any.">
      <WithGoal>
        <div class="hw-split">
          <hw-card title="Effects to estimate">
            <div role="radiogroup" aria-label="Effects to estimate" class="decide-radios">
              <q-radio v-for="own in EFFECTS" :model-value="options.effects" :val="own.value" :aria-label="own.label" dense
                @update:model-value="set('effects', $event)">
                {{ own.label }}<div class="hw-quiet">{{ own.hint }}</div>
              </q-radio>
            </div>
            <div class="decide-values">
              <hw-number :model-value="options.runs" label="Number of runs" whole optional :min="1" :max="400" stack-label
                placeholder="automatic" @update:model-value="set('runs', $event)" />
              <hw-number :model-value="options.n_blocks" label="Days or batches" whole optional :min="1" :max="400" stack-label
                placeholder="1" @update:model-value="set('n_blocks', $event)" />
            </div>
            <p v-if="shared.length" class="hw-quiet">Each batch gets one setting of {{ shared.join(" and ") }}.</p>
            <hw-number :model-value="options.effect" label="Smallest effect" unit="× the noise" :min="0.01" :max="1000"
              hint="The least change that you care about, in standard deviations of a repeated run."
              @update:model-value="set('effect', $event)" />
            <details class="decide-details">
              <summary>More options</summary>
              <div class="hw-stack">
                <TextField :model-value="options.further" label="Further effects" hint="Such as a*b, a^2."
                  @update:model-value="set('further', $event)" />
                <Choice :model-value="options.criterion" :options="CRITERIA" label="Aim of the plan" @update:model-value="set('criterion', $event)" />
                <div class="decide-values">
                  <hw-number :model-value="options.centre" label="Centre points" whole optional :min="0" stack-label placeholder="0"
                    @update:model-value="set('centre', $event)" />
                  <hw-number :model-value="options.repeats" label="Repeats" whole optional :min="0" stack-label placeholder="0"
                    @update:model-value="set('repeats', $event)" />
                </div>
                <hw-number :model-value="options.block_ratio" label="Scatter between batches" unit="× the noise" :min="0" :max="100"
                  @update:model-value="set('block_ratio', $event)" />
              </div>
            </details>
            <q-btn :color="answer.value?.runs ? undefined : 'primary'" :outline="!!answer.value?.runs"
              :label="study.sheet?.rows ? 'Plan further runs' : 'Make the plan'" @click="make()" />
            <q-btn v-if="study.sheet?.rows" outline label="Judge the runs in the sheet" @click="make(true)" />
          </hw-card>
          <div class="hw-stack">
            <LongAnswer :of="answer" waiting="Working out the plan" :remedies="remedies">
              <template #default="{ value }">
                <Remarks :findings="value.findings" :remedies="remedies" command="suggest">
                  <PowerSummary :power="value.power" :planned="value.runs?.recipes.length" @resize="resize">
                    <NewRuns v-if="value.runs" :found="value" title="The plan" name="plan" :reason="reason"
                      hint="Keep to this random order, so that a drift does not pass for an effect." />
                  </PowerSummary>
                </Remarks>
              </template>
              <template #empty>
                <hw-card>
                  <hw-empty icon="grid_on" :title="answer.dropped ? 'The question has changed' : 'No plan yet'">
                    Choose the effects and make the plan. You will see its runs, the chance that it finds each effect, and which
                    effects it cannot tell apart. Nothing is added to the sheet until you say so.
                  </hw-empty>
                </hw-card>
              </template>
            </LongAnswer>
          </div>
        </div>
      </WithGoal>
    </hw-screen>`,
};
