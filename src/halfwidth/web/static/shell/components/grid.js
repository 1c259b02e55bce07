// An AG Grid. The library is large, so it is loaded when the first grid is shown.

import { whileBusy } from "../loading.js";
import { onBeforeUnmount, onMounted, ref, toRaw, watch } from "../vue.js";

const LOOK = {
  accentColor: "#1f66a8", foregroundColor: "#1b2330", borderColor: "#dfe4ea", headerBackgroundColor: "#f6f8fa",
  fontFamily: "inherit", fontSize: 13, dataFontSize: 13, headerFontSize: 13, headerFontWeight: 500,
  spacing: 6, rowHeight: 32, headerHeight: 38, columnBorder: true, wrapperBorderRadius: 8, autoHeightMinBodyHeight: 32,
};

export const HwGrid = {
  props: {
    columns: { type: Array, required: true },
    rows: Array,
    options: Object,
    /** Pixels, or any CSS height. Without it the grid is as high as its rows. */
    height: [Number, String],
    label: { type: String, required: true },
  },
  emits: ["ready"],
  setup(props, { emit }) {
    const element = ref(null), failure = ref(null);
    let api = null;

    async function create() {
      const library = await import("../../../lib/ag-grid.js").catch(() => null);
      if (library === null) failure.value = "The grid could not be loaded. Reload the page once the server is running.";
      if (library === null || !element.value) return;
      library.ModuleRegistry.registerModules([library.AllCommunityModule]);
      api = library.createGrid(element.value, {
        theme: library.themeQuartz.withParams(LOOK),
        domLayout: props.height ? "normal" : "autoHeight",
        animateRows: false,
        suppressFieldDotNotation: true,
        suppressMovableColumns: true,
        stopEditingWhenCellsLoseFocus: true,
        // Tab leaves the grid, and the arrows move in it: a long sheet would trap the keyboard.
        tabToNextCell: ({ editing, nextCellPosition }) => (editing && nextCellPosition) || false,
        tabToNextHeader: () => false,
        columnDefs: toRaw(props.columns),
        ...(props.rows && { rowData: toRaw(props.rows) }),
        ...props.options,
      });
      api.setGridAriaProperty("label", props.label);
      emit("ready", api);
    }

    watch(() => props.columns, (columns) => api?.setGridOption("columnDefs", toRaw(columns)));
    watch(() => props.rows, (rows) => api?.setGridOption("rowData", toRaw(rows)));
    onMounted(() => whileBusy(create()));
    onBeforeUnmount(() => api?.destroy());
    return { element, failure };
  },
  template: `
    <div class="hw-grid" :style="{ height: typeof height === 'number' ? height + 'px' : height }">
      <hw-notice v-if="failure" kind="bad">{{ failure }}</hw-notice>
      <div ref="element"></div>
    </div>`,
};
