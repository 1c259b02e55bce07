// How the sheet's columns were read, and changing that.

import { change, counted, study, useAnswer } from "../shell/kit.js";

/** It depends on the model too, whose fit names the results that look wrong. */
export const useReading = () => useAnswer("sheet/columns", () => study.versions.sheet && {}, { method: "GET" });

export const isInput = (column) => column.role === "input" || column.role === "covariate";

export const isTarget = (column) => column.role === "target";

/** Whether nothing is left to be said or corrected before a fit. */
export const canBeFitted = ({ columns, problem }) => problem === null && columns.some((own) => isTarget(own) && !own.guessed);

export const asksSomething = (finding) => finding.severity === "warning" || finding.remedies.length > 0;

/** Inputs, targets and the rest each have one colour, wherever a column is shown. */
export const roleClass = (column) => (isTarget(column) ? "hw-good" : isInput(column) ? "hw-note" : "");

// Roles that are found, but that the menu does not offer.
const FOUND_ROLES = { id: "Row label", bookkeeping: "Record only", result: "Other result", "standard error": "Standard error" };

export function roleLabel(reading, { role }) {
  return reading.roles.find((own) => own.value === role)?.label ?? FOUND_ROLES[role] ?? role ?? "Not read";
}

export function kindText(column) {
  const kind = column.whole ? "whole number" : column.kind;
  return column.scale === "log" ? `${kind}, log scale` : kind;
}

export function overview({ rows, columns }) {
  const count = (test) => columns.filter(test).length;
  if (rows === 0) return "No rows yet. Type or paste your runs under the headings.";
  return `${counted(rows, "row")}, with ${counted(count(isInput), "input")} and ${counted(count(isTarget), "result")} to predict.`;
}

/** `what` is "role" or "kind". */
export const declare = (column, what, value) => change("sheet/column", { column, [what]: value }, { undo: `the ${what} of ${column}` });
