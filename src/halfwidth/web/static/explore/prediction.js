// The prediction at the setting, beside the inputs. On a narrow screen it stays in sight at the foot.

import { pin, question } from "../decide/question.js";
import { chance, computed, counted, link, percent, plain, ref } from "../shell/kit.js";
import { blocks, chooseBlock, model, rescale, row } from "./setting.js";
import { Specs } from "./specs.js";
import { at, listed, specText, stated } from "./words.js";

const NEW_BLOCK = "A new one";

function imbalanceText({ formula, inputs, value, expected }) {
  const isMixture = model.value.mixtures.some((parts) => `${parts}` === `${inputs}`);
  if (!isMixture) return `${formula} is ${plain(value)}, but in the data it is always ${plain(expected)}.`;
  const labels = model.value.inputs.filter((input) => inputs.includes(input.name)).map((input) => input.label);
  return `${listed(labels)} add up to ${plain(value)}, but in the data they always make ${plain(expected)}.`;
}

export const Prediction = {
  components: { Specs },
  props: { answer: Object, profile: Object },
  setup(props) {
    const panel = ref(null);
    const isOutside = computed(() => props.profile.here.in_domain[0] === false);

    const results = computed(() => model.value.outputs.map((output) => {
      const { here, specs } = props.profile, band = here.targets[output.name], own = at(band, 0);
      const spec = Object.hasOwn(specs, output.name) ? specText(output, specs[output.name]) : null;
      return {
        output, spec, chance: band.chance?.[0] ?? null,
        label: output.is_pass_fail ? `Chance that ${output.label} passes` : output.label,
        unit: output.is_pass_fail || own.mean === null ? "" : output.unit,
        value: own.mean === null ? "–" : stated(output, own, { unit: "" }).value,
        interval: stated(output, own).interval,
      };
    }));

    /** What is wrong with the setting, if anything. */
    const warning = computed(() => {
      const { imbalances, note } = props.profile;
      if (imbalances.length) return { title: "This recipe does not add up.", text: imbalances.map(imbalanceText).join(" ") };
      if (results.value.every((own) => !own.interval)) return { title: "There is no prediction:", text: `${note}.` };
      return isOutside.value ? { title: "Outside the data.", text: `Do not trust these figures: ${note}.` } : null;
    });

    const showDetails = () => panel.value.scrollIntoView({ block: "start" });
    return {
      blocks, chance, chooseBlock, counted, link, model, NEW_BLOCK, panel, percent, pin, question, rescale, results, row, showDetails, warning,
    };
  },
  template: `
    <aside ref="panel" class="ex-side" aria-label="The prediction">
      <div class="hw-card">
        <hw-notice v-if="answer.error" kind="bad">{{ answer.error }}</hw-notice>
        <div v-else class="hw-answer" :aria-busy="answer.waiting">
          <div v-if="profile" class="ex-figures ex-results" aria-live="polite">
            <hw-notice v-if="warning" kind="warning" :title="warning.title">
              {{ warning.text }}
              <template v-if="profile.imbalances.length" #actions><q-btn outline label="Scale it to the total" @click="rescale" /></template>
            </hw-notice>
            <hw-stat v-for="own in results" :key="own.output.name" :label="own.label" :value="own.value" :unit="own.unit"
              :kind="warning ? 'warning' : undefined">
              <div v-if="own.interval">{{ percent(profile.level) }} interval: {{ own.interval }}</div>
              <div v-if="own.spec" class="ex-chance"><span>Chance of {{ own.spec }}:</span> <strong>{{ chance(own.chance) }}</strong></div>
            </hw-stat>
            <hw-stat v-if="profile.here.works" label="Chance that the run works" :value="chance(profile.here.works[0])"
              hint="The chance of each spec includes it." />
            <hw-stat v-if="Object.keys(profile.specs).length > 1" label="Chance of meeting all specs" :value="chance(profile.here.chance?.[0])" />
            <p v-if="profile.note && !warning" class="hw-quiet">Note: {{ profile.note }}.</p>
          </div>
          <div v-if="answer.outdated || !profile" class="hw-waiting" :class="{ 'hw-over': profile }" role="status">
            <q-spinner color="primary" size="20px" /> Predicting…
          </div>
        </div>
        <p v-for="note in model.notes" class="hw-quiet">{{ note }}</p>
        <q-select v-for="(labels, name) in model.blocks" :key="name" :label="name" :model-value="blocks[name] ?? null" emit-value map-options
          :options="[{ label: NEW_BLOCK, value: null }, ...labels.map((value) => ({ label: value, value }))]"
          @update:model-value="chooseBlock(name, $event)" />
        <q-btn color="primary" icon="push_pin" label="Pin this recipe" :disable="!profile || answer.outdated" @click="pin({ ...row })" />
        <a v-if="question.pins.length" class="ex-centred" :href="link('decide/recipes')">Compare {{ counted(question.pins.length, "pinned recipe") }}</a>
      </div>
      <div class="hw-card"><Specs /></div>
    </aside>
    <div v-if="profile || answer.error" class="ex-strip" :class="{ 'hw-warning': answer.error || warning }" role="region" aria-label="The prediction in short">
      <div v-if="answer.error">{{ answer.error }}</div>
      <div v-else class="ex-figures">
        <div v-if="warning"><strong>{{ warning.title }}</strong> {{ warning.text }}</div>
        <div v-for="own in results" :key="own.output.name">
          {{ own.label }} <strong>{{ $f.withUnit(own.value, own.unit) }}</strong>
          <span v-if="own.interval" class="hw-quiet">{{ " (" + own.interval + ")" }}</span>
        </div>
        <div v-if="profile.here.chance">Chance of meeting the specs <strong>{{ chance(profile.here.chance?.[0]) }}</strong></div>
      </div>
      <q-btn flat dense label="Details" @click="showDetails" />
    </div>`,
};
