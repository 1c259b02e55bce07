// A Plotly chart. Plotly is large, so it is loaded when the first chart is drawn.

import { allEscaped, allUnescaped, template } from "../chart-theme.js";
import { loadScript, whileBusy } from "../loading.js";
import { connection } from "../server.js";
import { onBeforeUnmount, onMounted, ref, watch } from "../vue.js";

const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: false };

export const HwChart = {
  props: {
    data: { type: Array, required: true },
    layout: { type: Object, default: () => ({}) },
    height: { type: Number, default: 300 },
    label: { type: String, required: true },
  },
  emits: ["pick", "drawn"],
  setup(props, { emit }) {
    const frame = ref(null), plot = ref(null), failure = ref(null);
    let width = 0, drawn = null;

    function picked({ points: [point] }) {
      const { x, y, text, customdata } = point;
      emit("pick", { ...point, ...allUnescaped({ x, y, text, customdata }) });
    }

    async function draw() {
      failure.value = await loadScript("lib/plotly.js").then(() => null, (error) => error.message);
      const element = plot.value;
      if (failure.value || !element || !frame.value.clientWidth) return;
      width = frame.value.clientWidth;
      // A parent that is drawn again often passes equal objects anew.
      const figure = JSON.stringify([props.data, props.layout, width, props.height]);
      if (figure === drawn) return;
      const isFirst = drawn === null;
      drawn = figure;
      const layout = { template, ...allEscaped(props.layout), width, height: props.height };
      await window.Plotly.react(element, allEscaped(props.data), layout, CONFIG);
      if (isFirst) element.on?.("plotly_click", picked);
      emit("drawn", element);
    }

    const redraw = () => whileBusy(draw());
    let hidden = false;
    const observer = new ResizeObserver(([{ target }]) => {
      if (target.clientWidth && (hidden || target.clientWidth !== width)) redraw();
      hidden = !target.clientWidth;
    });
    watch(() => [props.data, props.layout, props.height, connection.returns], redraw, { flush: "post" });
    onMounted(() => {
      redraw();
      observer.observe(frame.value);
    });
    onBeforeUnmount(() => {
      observer.disconnect();
      window.Plotly?.purge(plot.value);
    });
    return { frame, plot, failure };
  },
  template: `
    <div ref="frame" class="hw-chart" role="img" :aria-label="label" :style="{ height: height + 'px' }">
      <p v-if="failure" class="hw-quiet">{{ failure }}</p>
      <div ref="plot"></div>
    </div>`,
};
