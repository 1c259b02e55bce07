// What one figure costs in another, among the recipes that were found and those that are pinned.

import { colours, computed, ref } from "../shell/kit.js";
import { Choice } from "./fields.js";
import { linesOf, titleOf } from "./figures.js";
import { axisText } from "./words.js";

const axisOf = (line) => line.axis ?? titleOf(line);

function errorBars(line, recipes, color) {
  if (!line.ends) return undefined;
  const reach = (side) => recipes.map((own) => Math.abs(line.ends(own)[side] - line.number(own)));
  return { array: reach(1), arrayminus: reach(0), color, thickness: 1, width: 0 };
}

function trace({ name, recipes, names, color, symbol, position }, across, up) {
  const places = [...recipes.keys()].filter((k) => across.number(recipes[k]) !== null && up.number(recipes[k]) !== null);
  const shown = places.map((k) => recipes[k]);
  return {
    name, x: shown.map(across.number), y: shown.map(up.number), text: places.map((k) => names[k]), mode: "markers+text",
    textposition: position, cliponaxis: false, marker: { color, symbol, size: symbol === "circle" ? 9 : 15, line: { width: 2, color } },
    error_x: errorBars(across, shown, colours.grey), error_y: errorBars(up, shown, colours.grey),
    hovertemplate: "%{text}: %{x:.4g}, %{y:.4g}<extra></extra>",
  };
}

export const TradeOff = {
  components: { Choice },
  props: { found: Object, pinned: Object, pinNames: Array },
  setup(props) {
    const chosen = ref([null, null]);
    const groups = computed(() => [
      props.found && {
        name: "Found", recipes: props.found.recipes, names: props.found.recipes.map((_, k) => `Recipe ${k + 1}`),
        color: colours.blue, symbol: "circle", position: "top right",
      },
      props.pinned && {
        name: "Pinned", recipes: props.pinned.recipes, names: props.pinNames, color: colours.orange, symbol: "diamond-open",
        position: "bottom right",
      },
    ].filter(Boolean));

    /** The goals come first, so that they are the axes until others are chosen. */
    const lines = computed(() => {
      const of = props.found ?? props.pinned, recipes = groups.value.flatMap((own) => own.recipes);
      if (!of) return [];
      const { outcomes, settings } = linesOf(of);
      const numeric = [...outcomes, ...settings].filter((line) => recipes.filter((own) => line.number(own) !== null).length > 1);
      const rank = (line) => (of.goals.includes(line.key) ? of.goals.indexOf(line.key) : of.goals.length);
      return numeric.toSorted((a, b) => rank(a) - rank(b));
    });

    const axes = computed(() => chosen.value.map((key, k) => lines.value.find((line) => line.key === key) ?? lines.value[k]));
    const options = computed(() => lines.value.map((line) => ({ value: line.key, label: axisOf(line) })));
    const data = computed(() => groups.value.map((group) => trace(group, ...axes.value)));
    const layout = computed(() => {
      const [across, up] = axes.value.map((line) => ({ title: { text: axisText(line.axis ?? line.heading) } }));
      return { xaxis: across, yaxis: up, showlegend: groups.value.length > 1, margin: { r: 56 } };
    });
    return { chosen, lines, axes, options, data, layout };
  },
  template: `
    <hw-card v-if="lines.length > 1" title="Trade-offs" hint="What more of one thing costs in another. The lines are the intervals.">
      <template #actions>
        <Choice :model-value="axes[0].key" :options="options" label="Across" class="decide-axis" @update:model-value="chosen[0] = $event" />
        <Choice :model-value="axes[1].key" :options="options" label="Up" class="decide-axis" @update:model-value="chosen[1] = $event" />
      </template>
      <hw-chart :data="data" :layout="layout" :height="340" label="The recipes, by two of their figures" />
    </hw-card>`,
};
