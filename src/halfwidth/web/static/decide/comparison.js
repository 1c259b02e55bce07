// Recipes side by side, with a column for each.

import { computed } from "../shell/kit.js";
import { FigureCell, intervalsText, LineHeading, linesOf } from "./figures.js";
import { sentence } from "./words.js";

export const Comparison = {
  components: { FigureCell, LineHeading },
  props: { of: Object, label: String },
  setup(props) {
    const lines = computed(() => linesOf(props.of));
    const differs = (line, recipe) => line.cell(recipe).value !== line.cell(props.of.recipes[0]).value;
    const remarksOn = (recipe) => recipe.note.split("; ").filter(Boolean).map(sentence);
    const has = (test) => props.of.recipes.some(test);
    return { lines, differs, remarksOn, has, intervalsText };
  },
  template: `
    <div class="hw-scroll" tabindex="0" role="region" :aria-label="label">
      <table class="hw-table decide-comparison">
        <thead>
          <tr><td></td><th v-for="(recipe, k) in of.recipes" scope="col"><slot name="heading" :recipe="recipe" :index="k" /></th></tr>
        </thead>
        <tbody class="decide-outcome">
          <tr v-for="line in lines.outcomes">
            <th scope="row"><LineHeading :line="line" /></th>
            <td v-for="recipe in of.recipes"><FigureCell :cell="line.cell(recipe)" /></td>
          </tr>
        </tbody>
        <tbody>
          <tr v-for="line in lines.settings">
            <th scope="row"><LineHeading :line="line" /></th>
            <td v-for="recipe in of.recipes" :class="{ 'decide-differs': differs(line, recipe) }">{{ line.cell(recipe).value }}</td>
          </tr>
          <tr v-if="has((own) => own.in_domain !== null)">
            <th scope="row">Inside the data</th>
            <td v-for="recipe in of.recipes">
              <span v-if="recipe.in_domain === null">–</span>
              <span v-else class="hw-tag" :class="recipe.in_domain ? 'hw-good' : 'hw-warning'">{{ recipe.in_domain ? "Yes" : "No" }}</span>
            </td>
          </tr>
          <tr v-if="has((own) => own.note)">
            <th scope="row">Notes</th>
            <td v-for="recipe in of.recipes" class="hw-quiet decide-notes"><p v-for="remark in remarksOn(recipe)">{{ remark }}</p></td>
          </tr>
        </tbody>
      </table>
    </div>
    <p v-if="of.predicted.length" class="hw-quiet">
      {{ intervalsText(of) }}
      <template v-if="of.recipes.length > 1">Settings in bold differ from those of the first recipe.</template>
    </p>`,
};
