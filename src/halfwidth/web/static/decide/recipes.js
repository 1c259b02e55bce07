// The screen that finds recipes with today's model, and compares them with the pinned ones.

import { currentRow, heldInputs, openInExplore } from "../explore/setting.js";
import { change, computed, copy, currentAddress, link, notify, ref, study, useAnswer, useLinked, watch } from "../shell/kit.js";
import { AimsForm } from "./aims-form.js";
import { askWhenSaved, LongAnswer, Remarks } from "./asking.js";
import { Comparison } from "./comparison.js";
import { TextField } from "./fields.js";
import { SavedTag, WithQuestion } from "./form-state.js";
import { InputsForm } from "./inputs-form.js";
import { isPinned, pin, pins, renamePin, unpin } from "./pins.js";
import { asked, question, specOf } from "./question.js";
import { RulesForm } from "./rules-form.js";
import { DownloadButton } from "./sheets.js";
import { TradeOff } from "./trade-off.js";
import { stemOf } from "./words.js";

const MOST_RECIPES = 10; // as in web/limits.py

/** The values that the model takes, which leaves out a candidate's other columns. */
const rowOf = (recipe, { inputs }) => Object.fromEntries(
  Object.entries(recipe.settings).filter(([name, value]) => inputs.includes(name) && value !== null));

export const Recipes = {
  components: {
    AimsForm, Comparison, DownloadButton, InputsForm, LongAnswer, Remarks, RulesForm, SavedTag, TextField, TradeOff, WithQuestion,
  },
  setup() {
    const count = useLinked("recipes", 5), on = ["model", "settings"];
    const search = useAnswer("recipes/search", () => asked({ recipes: count.value }), { manual: true, on });
    const ofPins = () => (question.problems.length ? { pins: pins.all, without_goal: true } : asked({ pins: pins.all }));
    const pinned = useAnswer("recipes/pinned", () => (pins.all.length ? ofPins() : null), { on });

    const confidence = computed({
      get: () => Number((100 * question.form.confidence).toPrecision(12)),
      set: (value) => (question.form.confidence = Number((value / 100).toPrecision(12))),
    });
    const hasSpecs = computed(() => question.form.aims.some((aim) => specOf(aim) !== null));
    const limits = computed(() => {
      const { inputs, mixtures, rules } = question.form;
      const isLimited = (own) => own.way === "fixed" || (own.way === "choices" ? own.choices.length : (own.low ?? own.high ?? own.step) !== null);
      return { inputs: inputs.filter(isLimited).length, rules: mixtures.length + rules.length };
    });
    const charted = computed(() => ({
      found: search.value?.comparison, pinned: pinned.value?.comparison, pinNames: pins.all.map((own) => own.name),
    }));
    const showsSpace = ref(false);
    const isSpaceWrong = () => question.problems.some((own) => ["inputs", "mixtures", "rules"].includes(own.part));
    watch(isSpaceWrong, (isWrong) => (showsSpace.value ||= isWrong), { immediate: true });

    /** The inputs that are held in Explore and that a search would vary. It holds covariates anyway. */
    const heldThere = computed(() => question.form.inputs.filter(({ name, way }) =>
      way !== "fixed" && heldInputs().includes(name) && !question.known.inputs.some((own) => own.name === name && own.is_covariate)));
    const fixHeld = () => heldThere.value.forEach((own) => Object.assign(own, { way: "fixed", value: String(currentRow()[own.name]) }));

    async function addAsRun(row) {
      if (await change("decide/confirm", { row }, { undo: "Add a run" })) notify("Added to the sheet. Enter its result under Next runs.");
    }

    return {
      question, study, count, search, pinned, pins, confidence, hasSpecs, limits, charted, showsSpace, heldThere, fixHeld, addAsRun, stemOf, MOST_RECIPES,
      rowOf, pin, isPinned, unpin, renamePin, openInExplore, link,
      find: () => askWhenSaved(search),
      copyLink: () => copy(currentAddress()),
      remedies: { confidence: (value) => (question.form.confidence = Number(value)) },
    };
  },
  template: `
    <hw-screen title="Recipes" lead="Find the best settings that are likely to meet every spec, and keep those that you may use.">
      <template #actions>
        <q-btn v-if="study.readOnly" flat icon="link" label="Copy a link" @click="copyLink" />
        <SavedTag v-else />
      </template>
      <WithQuestion>
        <hw-card title="What you want">
          <AimsForm />
          <details class="decide-details" :open="showsSpace" @toggle="showsSpace = $event.target.open">
            <summary>
              What may be tried:
              {{ limits.inputs ? "limits on " + $f.counted(limits.inputs, "input") : "all that the data cover" }}{{ limits.rules ? ", " + $f.counted(limits.rules, "rule") : "" }}
            </summary>
            <div v-if="showsSpace" class="hw-stack"><InputsForm /><RulesForm /></div>
          </details>
          <hw-notice v-if="heldThere.length" kind="note">
            In Explore you hold {{ heldThere.map((own) => stemOf(own.name)).join(" and ") }}, which a search would vary.
            <template #actions><q-btn outline label="Fix at those values" @click="fixHeld" /></template>
          </hw-notice>
          <div class="hw-row decide-options decide-search">
            <hw-number v-if="hasSpecs" v-model="confidence" label="Least chance of meeting the specs" unit="%" :min="1" :max="99.9" class="decide-long" />
            <hw-number v-model="count" label="Recipes to find" whole :min="1" :max="MOST_RECIPES" />
            <q-btn color="primary" icon="search" label="Find recipes" @click="find" />
            <span v-if="question.problems.length" class="hw-quiet">Complete the marked rows first.</span>
          </div>
        </hw-card>
        <LongAnswer :of="search" waiting="Searching" :remedies="remedies" v-slot="{ value }"
          dropped="The question or the model has changed, so those recipes are gone. Find recipes again.">
          <hw-card title="Recipes found" :hint="value.comparison.goals.length > 1 ? 'None is better than another in every goal.' : 'The best comes first.'">
            <template #actions><DownloadButton :sheets="value.sheets" name="recipes" /></template>
            <Remarks :findings="value.findings" :remedies="remedies" command="optimize" title="What the search kept to">
              <Comparison :of="value.comparison" label="Recipes found">
                <template #heading="{ recipe, index }">
                  <div class="decide-recipe-name">Recipe {{ index + 1 }}</div>
                  <q-btn flat dense icon="push_pin" :label="isPinned(rowOf(recipe, value)) ? 'Pinned' : 'Pin'" :disable="isPinned(rowOf(recipe, value))"
                    :aria-label="'Pin recipe ' + (index + 1)" @click="pin(rowOf(recipe, value))" />
                  <q-btn flat dense icon="insights" label="Explore" :aria-label="'Explore recipe ' + (index + 1)" @click="openInExplore(rowOf(recipe, value))" />
                </template>
              </Comparison>
            </Remarks>
          </hw-card>
          <TradeOff v-bind="charted" />
        </LongAnswer>
        <hw-card title="Pinned recipes" :hint="pins.all.length ? 'Their figures always follow the present model and specs.' : ''">
          <template v-if="pinned.value" #actions>
            <DownloadButton :sheets="pinned.value.sheets" name="pinned recipes" />
          </template>
          <hw-notice v-if="pins.error" kind="bad">{{ pins.error }}</hw-notice>
          <p v-else-if="!pins.all.length" class="hw-quiet">
            None yet. Pin a recipe that you find here or in <a :href="link('explore')">Explore</a>, and it
            {{ study.readOnly ? "stays in this page's link" : "is kept in the study" }}, to compare and to download.
          </p>
          <hw-answer v-else class="decide-figures" :of="pinned" waiting="Predicting" v-slot="{ value }">
            <p v-if="question.problems.length" class="hw-quiet">Costs and chances return once the marked rows are complete.</p>
            <hw-findings :findings="value.findings" own-only />
            <Comparison :of="value.comparison" label="Pinned recipes">
              <template #heading="{ recipe, index }">
                <TextField :model-value="value.pins[index].name" :aria-label="'Name of pin ' + (index + 1)" class="decide-pin-name"
                  @update:model-value="$event && renamePin(index, $event)" />
                <q-btn flat dense icon="insights" label="Explore" :aria-label="'Explore ' + value.pins[index].name"
                  :disable="!Object.keys(recipe.predicted).length" @click="openInExplore(rowOf(recipe, value))" />
                <q-btn flat dense icon="close" label="Remove" :aria-label="'Remove ' + value.pins[index].name" @click="unpin(value.pins[index])" />
                <q-btn v-if="study.sheet" flat dense icon="playlist_add" label="Add as a run" :aria-label="'Add ' + value.pins[index].name + ' as a run'"
                  :disable="!Object.keys(recipe.predicted).length" @click="addAsRun(rowOf(recipe, value))" />
              </template>
            </Comparison>
          </hw-answer>
        </hw-card>
        <TradeOff v-if="!search.value" v-bind="charted" class="decide-figures" />
      </WithQuestion>
    </hw-screen>`,
};
