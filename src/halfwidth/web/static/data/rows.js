// The sheet's rows: fetched a block at a time as the grid scrolls, and edited.

import { ask, change, counted, notify, ref, study, watch } from "../shell/kit.js";
import { isWriting } from "../shell/study.js";

// A judgement: several screens of rows, which still come back within a frame or two.
export const BLOCK = 200;
const MOST_AT_ONCE = 2000; // the server's limit

/** `reload` is called whenever the rows on screen must be fetched again. */
export function useRows(reload) {
  const count = ref(study.sheet.rows);
  // Cells that were typed but are not yet in the rows that the grid holds, by "row column".
  const typed = new Map();
  let unsaved = 0, edits = 0;
  // Whether rows or columns may have moved since the grid fetched them.
  let isOutdated = false;

  /** One empty row follows the last, in which a new run can be typed. */
  async function getRows({ startRow: start, endRow: stop, successCallback, failCallback }) {
    const editsBefore = unsaved ? null : edits;
    try {
      const found = await ask("sheet/rows", undefined, { query: { start, stop } });
      if (editsBefore === edits) {
        isOutdated = false;
        count.value = found.total;
        for (const [key, own] of typed) if (own.row >= start && own.row < stop) typed.delete(key);
      }
      const length = Math.max(Math.min(stop, count.value + 1) - start, 0);
      successCallback(Array.from({ length }, (_, i) => ({ cells: found.rows[i] ?? [], line: found.lines[i] })), count.value + 1);
    } catch {
      failCallback();
    }
  }

  const textAt = (node, column) => typed.get(`${node.rowIndex} ${column}`)?.text ?? node.data?.cells[column] ?? "";

  async function edit(list, label) {
    const moves = list.some((own) => own.op !== "set" && own.row !== null);
    isOutdated ||= moves;
    unsaved += 1;
    edits += 1;
    const reply = await change("sheet/edit", { edits: list }, { undo: label });
    unsaved -= 1;
    if (reply === null || moves) typed.clear();
    if (!unsaved) reload();
    return reply;
  }

  /** Write a block of `cells` from a corner on. Rows are added as they are needed. */
  function write(top, left, cells, label) {
    const names = study.sheet.names, width = cells.reduce((most, row) => Math.max(most, row.length), 0);
    if (isOutdated || (isWriting.value && !unsaved)) {
      notify("That was not saved, since the sheet was still changing. Enter it again.", "bad");
      return;
    }
    if (left + width > names.length) {
      notify(`That is ${counted(width, "column")}, and the sheet has ${names.length - left} from this cell on. Nothing was pasted.`, "bad");
      return;
    }
    const kept = cells.slice(0, Math.max(count.value - top, 0)), added = cells.slice(kept.length);
    const list = kept.flatMap((row, i) => row.map((text, j) => ({ op: "set", row: top + i, column: names[left + j], text })));
    if (added.length) list.push({ op: "insert", row: null, rows: added.map((row) => [...Array(left).fill(""), ...row]) });
    count.value += added.length;
    cells.slice(0, BLOCK).forEach((row, i) => row.forEach((text, j) => typed.set(`${top + i} ${left + j}`, { row: top + i, text })));
    edit(list, label);
  }

  async function read({ top, bottom, left, right }) {
    const rows = [];
    for (let start = top; start <= bottom; start += MOST_AT_ONCE) {
      const query = { start, stop: Math.min(start + MOST_AT_ONCE, bottom + 1) };
      rows.push(...(await ask("sheet/rows", undefined, { query })).rows);
    }
    return rows.map((row) => row.slice(left, right + 1));
  }

  /** Messages name a row by its line in the file, as a spreadsheet does. Null if no row has that. */
  async function rowAt(line) {
    const start = Math.max(line - MOST_AT_ONCE, 0);
    const found = await ask("sheet/rows", undefined, { query: { start, stop: line } }).catch(() => null);
    return found?.lines.includes(line) ? start + found.lines.indexOf(line) : null;
  }

  watch(() => study.versions.sheet, () => {
    if (unsaved) return;
    isOutdated = true;
    edits += 1;
    typed.clear();
    reload();
  });
  return { count, edit, getRows, read, rowAt, textAt, write };
}
