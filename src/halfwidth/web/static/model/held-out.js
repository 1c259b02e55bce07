// Predicted against measured, for rows that the model had not seen.

import { colours, computed, estimate, go, nameAndUnit, percent, plain, study, withUnit } from "../shell/kit.js";

// A judgement: beyond this many rows, their intervals would hide the points.
const MOST_WITH_BARS = 150;

export const HeldOut = {
  props: { target: Object, level: Number },
  setup(props) {
    const data = computed(() => {
      const { measured, mean: predicted, lower, upper, line: lines } = props.target.held_out, { unit } = nameAndUnit(props.target.name);
      const all = measured.map((_, i) => i), isInside = (i) => measured[i] >= (lower[i] ?? -Infinity) && measured[i] <= (upper[i] ?? Infinity);
      const hasBars = all.length <= MOST_WITH_BARS;

      function textOf(i) {
        const { value, interval } = estimate(predicted[i], lower[i], upper[i], unit);
        const row = lines?.[i] == null ? "" : `Line ${lines[i]}\n`;
        return `${row}Measured ${withUnit(plain(measured[i]), unit)}\nPredicted ${value} (${interval})`;
      }

      const trace = (name, own, colour, symbol) => ({
        name, mode: "markers", hoverinfo: "text", x: own.map((i) => measured[i]), y: own.map((i) => predicted[i]),
        text: own.map(textOf), customdata: own.map((i) => lines?.[i] ?? null),
        marker: { color: colour, symbol, size: hasBars ? 7 : 5, opacity: hasBars ? 1 : 0.6 },
        error_y: {
          visible: hasBars, symmetric: false, width: 0, thickness: 1.2, color: `${colour}66`,
          array: own.map((i) => (upper[i] ?? predicted[i]) - predicted[i]),
          arrayminus: own.map((i) => predicted[i] - (lower[i] ?? predicted[i])),
        },
      });
      const ends = [Math.min(...measured, ...predicted), Math.max(...measured, ...predicted)];
      return [
        { x: ends, y: ends, mode: "lines", line: { color: colours.grey, dash: "dot", width: 1 }, hoverinfo: "skip", showlegend: false },
        trace(`Inside its ${percent(props.level)} interval`, all.filter(isInside), colours.blue, "circle"),
        trace("Outside", all.filter((i) => !isInside(i)), colours.orange, "diamond"),
      ];
    });
    const layout = computed(() => {
      const { unit } = nameAndUnit(props.target.name), titled = (word) => ({ title: { text: unit ? `${word} (${unit})` : word } });
      return { xaxis: titled("Measured"), yaxis: titled("Predicted"), showlegend: true };
    });

    /** The lines are those of the sheet as it was fitted. */
    function show({ customdata: line }) {
      if (Number.isInteger(line) && !study.model.stale) go("data/sheet", { cell: { line, column: props.target.name } });
    }

    return { data, layout, show };
  },
  template: `<hw-chart :data="data" :layout="layout" :height="310" :label="'Predicted against measured ' + target.name" @pick="show" />`,
};
