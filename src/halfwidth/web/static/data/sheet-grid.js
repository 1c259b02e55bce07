// The sheet as a grid. It holds only the rows near the screen, and each edit goes to the server.

import { conflict, redo, undo } from "../shell/changes.js";
import { computed, counted, notify, onActivated, shallowRef, study, watch } from "../shell/kit.js";
import { connection } from "../shell/server.js";
import { outsideChanges } from "../shell/study.js";
import { cellsOf, textOf } from "./clipboard.js";
import { Heading, moleculeCell, widthOf } from "./grid-parts.js";
import { BLOCK, useRows } from "./rows.js";

// In pixels: a row of text, and a row with a drawing.
const ROW = 32, MOLECULE_ROW = 64;

// A cell with more letters than this may be cut short, so its tooltip has them all.
const ALWAYS_FITS = 10;

export const SheetGrid = {
  /** `reading` is null while the last one no longer describes the sheet. */
  props: { reading: Object, marks: Map },
  emits: ["select"],
  setup(props, { emit, expose }) {
    let api = null, anchor = null, isExtending = false, isDragging = false;
    /** The selected cells, as a rectangle. The cursor is at `row` and `column`. */
    const range = shallowRef(null);
    const rows = useRows(() => api?.refreshInfiniteCache());
    const names = computed(() => study.sheet?.names ?? []);
    const molecules = shallowRef([]);

    const describe = (name) => [props.reading, props.reading?.columns.find((own) => own.name === name)];
    const markAt = (node, name) => props.marks.get(`${node.rowIndex} ${name}`);
    const isInRange = (row, column) => {
      const own = range.value;
      return own !== null && row >= own.top && row <= own.bottom && column >= own.left && column <= own.right;
    };

    function definitionOf(name, j) {
      return {
        colId: String(j), headerName: name, headerComponent: Heading, headerComponentParams: { describe },
        initialWidth: widthOf(name, ...describe(name)),
        editable: ({ data }) => data !== undefined,
        valueGetter: ({ node }) => rows.textAt(node, j),
        tooltipValueGetter: ({ node, value }) => markAt(node, name)?.message ?? (value?.length > ALWAYS_FITS ? value : undefined),
        cellRenderer: molecules.value.includes(name) ? moleculeCell : undefined,
        cellClassRules: {
          "data-bad": ({ node }) => markAt(node, name)?.kind === "bad",
          "data-outlier": ({ node }) => markAt(node, name)?.kind === "outlier",
          "data-selected": ({ node }) => isInRange(node.rowIndex, j),
          "data-figure": () => describe(name)[1]?.kind === "number",
        },
        suppressKeyboardEvent: ({ event, editing }) => !editing && (event.key === "Delete" || event.key === "Backspace"),
      };
    }

    const numbering = {
      colId: "row", headerName: "Line", width: 64, pinned: "left", resizable: false, suppressNavigable: true, cellClass: "data-numbering",
      valueGetter: ({ node, data }) => (node.rowIndex < rows.count.value ? data?.line : "new"),
    };
    const columns = shallowRef([]);
    watch(() => JSON.stringify([names.value, molecules.value]), () => (columns.value = [numbering, ...names.value.map(definitionOf)]), { immediate: true });

    function select(row, column, extend) {
      if (!extend || anchor === null) anchor = { row, column };
      const [top, bottom] = [Math.min(row, anchor.row), Math.max(row, anchor.row)];
      range.value = { top, bottom, left: Math.min(column, anchor.column), right: Math.max(column, anchor.column), row, column };
    }

    function selectAll(first, last) {
      anchor = last;
      select(first.row, first.column, true);
    }

    function selectColumn({ column }) {
      const j = Number(column.getColId());
      if (Number.isNaN(j)) return;
      selectAll({ row: 0, column: j }, { row: Math.max(rows.count.value - 1, 0), column: j });
      range.value = { ...range.value, isColumn: true };
    }

    function announce() {
      const own = range.value, node = own && api?.getDisplayedRowAtIndex(own.row);
      if (own === null || own.column >= names.value.length) return emit("select", null);
      const isOneCell = own.top === own.bottom && own.left === own.right;
      emit("select", { ...own, name: names.value[own.column], text: node && isOneCell ? rows.textAt(node, own.column) : null });
    }

    /** The selection without the empty row at the end, or null if nothing else is in it. */
    function filled() {
      const own = range.value;
      return own === null || own.top >= rows.count.value ? null : { ...own, bottom: Math.min(own.bottom, rows.count.value - 1) };
    }

    const span = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

    function write(top, left, cells, label) {
      rows.write(top, left, cells, label);
      api.setRowCount(rows.count.value + 1, true);
      api.refreshCells();
      announce();
    }

    function fill(own, text, label) {
      write(own.top, own.left, span(own.top, own.bottom).map(() => span(own.left, own.right).map(() => text)), label);
    }

    const isEditing = () => api.getEditingCells().length > 0;

    function onKey(event) {
      isExtending = event.shiftKey && event.key !== "Tab" && event.key !== "Enter";
      if (api === null || isEditing()) return;
      const key = (event.ctrlKey || event.metaKey ? "Control+" : "") + event.key.toLowerCase(), own = filled();
      if (key === "Control+z") (event.shiftKey ? redo : undo)();
      else if (key === "Control+y") redo();
      else if (key === "Control+a") selectAll({ row: 0, column: 0 }, { row: rows.count.value - 1, column: names.value.length - 1 });
      else if (key === "Control+c" && own) copy(own);
      else if ((key === "delete" || key === "backspace") && own) fill(own, "", "emptying cells");
      else return;
      event.preventDefault();
    }

    async function copy(own) {
      try {
        await window.Quasar.copyToClipboard(textOf(await rows.read(own)));
      } catch {
        notify("Those cells could not be copied. Download the sheet instead.", "bad");
      }
    }

    function onPaste(event) {
      const text = event.clipboardData.getData("text/plain"), own = filled();
      if (api === null || isEditing() || range.value === null || text === "") return;
      event.preventDefault();
      const cells = cellsOf(text);
      if (own && cells.length === 1 && cells[0].length === 1) fill(own, cells[0][0], "the paste");
      else write(range.value.top, range.value.left, cells, "the paste");
    }

    const options = {
      rowModelType: "infinite",
      datasource: { getRows: rows.getRows },
      cacheBlockSize: BLOCK,
      maxBlocksInCache: 20,
      blockLoadDebounceMillis: 20,
      infiniteInitialRowCount: rows.count.value + 1,
      headerHeight: 56,
      rowBuffer: 4,
      readOnlyEdit: true,
      enterNavigatesVerticallyAfterEdit: true,
      tooltipShowDelay: 200,
      suppressScrollOnNewData: true,
      defaultColDef: { sortable: false, cellDataType: false },
      onCellEditRequest({ rowIndex, column, oldValue, newValue }) {
        const j = Number(column.getColId()), text = newValue ?? "";
        if (text !== oldValue) write(rowIndex, j, [[text]], `the edit in ${names.value[j]}`);
      },
      onCellClicked({ rowIndex, column }) {
        if (column.getColId() !== "row") return;
        const from = isExtending && anchor ? anchor.row : rowIndex;
        selectAll({ row: rowIndex, column: 0 }, { row: from, column: names.value.length - 1 });
      },
      onCellMouseOver({ rowIndex, column, event }) {
        isDragging &&= event.buttons === 1;
        if (isDragging && column.getColId() !== "row" && !isEditing()) select(rowIndex, Number(column.getColId()), true);
      },
      onHeaderFocused: selectColumn,
      onColumnHeaderClicked: selectColumn,
      onColumnResized({ column, source }) {
        if (source === "uiColumnResized" && column) dragged.set(column.getColDef().headerName, column.getActualWidth());
      },
      onModelUpdated: announce,
    };

    /** The grid's own event for this comes later, by when the next key may have been pressed. */
    function selectAt({ target, type }) {
      const row = Number(target.closest("[row-index]")?.getAttribute("row-index"));
      const column = Number(target.closest(".ag-cell")?.getAttribute("col-id")), own = range.value;
      const isAsBefore = type === "focusin" && own?.row === row && own.column === column && !own.isColumn;
      if (!Number.isNaN(row + column) && !isAsBefore) select(row, column, isExtending);
    }

    function onPress(event) {
      isExtending = event.shiftKey;
      isDragging = event.target.closest(".ag-cell") !== null;
      selectAt(event);
    }

    function reveal(row, name) {
      const id = String(Math.max(names.value.indexOf(name), 0));
      isExtending = false;
      api.ensureIndexVisible(row, "middle");
      api.ensureColumnVisible(id, "middle");
      api.setFocusedCell(row, id);
      select(row, Number(id), false);
    }

    // The widths that the user has dragged, by name.
    const dragged = new Map();

    function fitWidths() {
      const widthFor = (name) => dragged.get(name) ?? widthOf(name, ...describe(name));
      if (props.reading) api?.setColumnWidths(names.value.map((name, j) => ({ key: String(j), newWidth: widthFor(name) })));
    }

    let onceReady;
    const ready = new Promise((resolve) => (onceReady = resolve));
    expose({
      reveal: (row, name) => ready.then(() => reveal(row, name)),
      async revealLine(line, name) {
        const row = await rows.rowAt(line);
        if (row !== null) ready.then(() => reveal(row, name));
      },
      edit: rows.edit,
      insertRow: () => rows.edit([{ op: "insert", row: filled()?.top ?? null, rows: [[]] }], "the new row"),
      deleteRows() {
        const own = filled();
        if (own === null) return;
        select(own.top, own.column, false);
        rows.edit([{ op: "delete", rows: span(own.top, own.bottom) }], `deleting ${counted(own.bottom - own.top + 1, "row")}`);
      },
    });

    watch(range, () => {
      api?.refreshCells();
      announce();
    });
    watch(names, announce);
    watch(() => props.reading, (reading) => {
      if (reading) molecules.value = reading.columns.filter((own) => own.kind === "molecule").map((own) => own.name);
      fitWidths();
      api?.refreshHeader();
      api?.refreshCells();
    }, { immediate: true });
    watch(() => connection.returns, () => api?.refreshInfiniteCache());
    // The row that is being typed in may be another run by now.
    watch(() => outsideChanges.sheet, () => {
      if (api === null || !isEditing()) return;
      api.stopEditing(true);
      conflict.value = "The sheet was changed in another tab or program while you were typing. It is shown as it is now.";
    });
    // The browser forgets how far a hidden screen was scrolled.
    onActivated(() => {
      api?.refreshInfiniteCache();
      if (api && range.value) api.ensureIndexVisible(Math.min(range.value.row, rows.count.value), "middle");
    });

    const rowHeight = computed(() => (molecules.value.length ? MOLECULE_ROW : ROW));

    function onReady(found) {
      api = found;
      fitWidths();
      onceReady();
    }

    return { columns, onKey, onPaste, onPress, onReady, options, rowHeight, selectAt };
  },
  template: `
    <div class="data-grid" @keydown.capture="onKey" @paste="onPaste" @mousedown.capture="onPress" @focusin="selectAt">
      <hw-grid :key="rowHeight" label="The sheet" height="100%" :columns="columns" :options="{ ...options, rowHeight }" @ready="onReady" />
    </div>`,
};
