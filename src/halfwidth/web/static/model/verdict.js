// What to trust of the model of one result, and what not.

import { computed, link, nameAndUnit, percent, plain, study, withUnit } from "../shell/kit.js";
import { adviceOn, answerOf } from "./advice.js";
import { HeldOut } from "./held-out.js";

export const KINDS = { good: "good", unsure: "warning", bad: "bad", plain: "note" };
const ICONS = { good: "check_circle", unsure: "warning", bad: "error", plain: "info" };

// By the key of an answer, the screens on which to follow it up.
const LEADS_TO = {
  matters: { "See the effects": "explore/importance" },
  odd_rows: { "Go to the sheet": "data/sheet" },
  next: { "Choose more runs": "decide/runs", "Find a recipe": "decide/recipes" },
};

function figuresOf({ name, figures }, level) {
  if (!figures) return [];
  const { unit } = nameAndUnit(name), text = (value) => withUnit(plain(value, 3), unit);
  const { error, error_knowing_nothing: guessed, coverage, coverage_low: low, coverage_high: high, width, width_knowing_nothing: widest } = figures;
  return [
    error != null && { label: "Typical error", value: plain(error, 3), unit, hint: `Guessing the average gives ${text(guessed)}.` },
    coverage != null && {
      label: `Rows inside their ${percent(level)} interval`, value: plain(100 * coverage, 3), unit: "%",
      hint: `Allowing for chance, ${percent(low, 2)} to ${percent(high, 2)}.`,
    },
    width != null && { label: "Width of an interval", value: plain(width, 3), unit, hint: widest == null ? "" : `Knowing nothing gives ${text(widest)}.` },
  ].filter(Boolean);
}

export const Tests = {
  props: { verdicts: Array },
  setup: () => ({ ICONS, KINDS, link, study }),
  template: `
    <div class="model-tests">
      <details v-for="own in verdicts" :class="'hw-' + KINDS[own.tone]" :open="own.tone === 'bad' || verdicts.length === 1">
        <summary>
          <span class="hw-tag"><q-icon :name="ICONS[own.tone]" />{{ own.word }}</span>
          <span class="model-where">{{ own.where }}</span>
          <q-icon name="expand_more" />
        </summary>
        <div class="hw-stack">
          <p class="hw-quiet">{{ own.sentences }}</p>
          <hw-findings :findings="own.findings" />
          <div v-if="own.tone !== 'good' && !study.readOnly"><q-btn outline label="Choose more runs" :href="link('decide/runs')" /></div>
        </div>
      </details>
    </div>`,
};

export const Verdict = {
  components: { HeldOut, Tests },
  props: { target: Object, level: Number, general: Array },
  setup(props) {
    const answer = (key) => answerOf(props.target, key);
    const figures = computed(() => figuresOf(props.target, props.level));
    const findings = computed(() => [...props.target.findings, ...props.general]);
    const needsAction = (own) => own.severity === "warning" || own.line != null;
    const pressing = computed(() => findings.value.filter(needsAction)), notes = computed(() => findings.value.filter((own) => !needsAction(own)));
    const others = computed(() => props.target.answers.filter((own) => !["predicts", "held"].includes(own.key)));
    const cellOf = (finding) => link("data/sheet", { cell: { line: finding.line, column: finding.column ?? props.target.name } });
    const advice = computed(() => adviceOn(props.target));
    return { ICONS, KINDS, LEADS_TO, advice, answer, cellOf, figures, link, notes, others, pressing, study };
  },
  template: `
    <hw-card class="model-verdict" :class="'hw-' + KINDS[advice.tone]">
      <div class="model-headline">
        <q-icon :name="ICONS[advice.tone]" />
        <div>
          <h2>{{ target.name }}: {{ advice.text.toLowerCase() }}</h2>
          <p v-if="answer('predicts')">{{ answer("predicts").question }} <strong>{{ answer("predicts").text }}</strong></p>
          <p v-if="!figures.length || answer('predicts')?.tone === 'bad'" class="hw-quiet">{{ answer("predicts")?.details?.join(" ") }}</p>
          <p v-if="advice.failed.length">Where should you not rely on it? <strong>On {{ advice.failed.join("; on ") }}.</strong></p>
          <p v-if="!target.verdicts.length">{{ target.headline }}</p>
        </div>
      </div>
      <div v-if="figures.length" class="model-figures"><hw-stat v-for="own in figures" v-bind="own" /></div>
    </hw-card>
    <div class="model-pair">
      <hw-card v-if="target.verdicts.length" :title="advice.tone === 'bad' ? 'How it was tested' : 'Where it can be trusted'"
        hint="In each test, these rows were hidden from the model and then predicted.">
        <Tests :verdicts="target.verdicts" />
      </hw-card>
      <hw-card v-if="target.held_out?.measured.length" title="Predicted against measured" :hint="'On ' + target.figures.holdout + '.'">
        <HeldOut :target="target" :level="level" />
      </hw-card>
    </div>
    <hw-card v-if="pressing.length" title="To look into">
      <hw-findings :findings="pressing" v-slot="{ finding }">
        <q-btn v-if="finding.line != null && !study.model.stale" outline label="Show the row" :href="cellOf(finding)" />
      </hw-findings>
    </hw-card>
    <div class="model-pair" style="--least: 260px">
      <hw-card v-for="own in others" :key="own.key" :title="own.question">
        <p>{{ own.text }}</p>
        <template v-if="own.key !== 'odd_rows'"><p v-for="line in own.details" class="hw-quiet">{{ line }}</p></template>
        <div class="hw-row model-foot">
          <hw-remedies :offers="own.remedies" />
          <q-btn v-for="(path, label) in LEADS_TO[own.key]" outline :label="label" :href="link(path)" />
        </div>
      </hw-card>
    </div>
    <slot />
    <details v-if="notes.length" class="model-notes">
      <summary>{{ $f.counted(notes.length, "note") }} on this fit</summary>
      <hw-findings :findings="notes" />
    </details>`,
};
