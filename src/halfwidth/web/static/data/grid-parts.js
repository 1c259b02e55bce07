// What the sheet's grid draws in its headings and cells. Users' text goes in as text nodes only.

import { nameAndUnit } from "../shell/kit.js";
import { isInput, isTarget, roleClass, roleLabel } from "./reading.js";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A column's role and kind in the fewest words. The kind matters only if a model reads it. */
function captionOf(reading, column) {
  const kind = column.scale === "log" ? "log scale" : column.whole ? "whole" : column.kind;
  return [isTarget(column) ? "Result" : roleLabel(reading, column), isInput(column) || isTarget(column) ? kind : ""];
}

// In pixels, as measured: a mean letter, and the margins of a heading.
const LETTER = 6.6, MARGINS = 24;
// Judgements: the letters of a heading that are shown at first, and the least width for some kinds.
const MOST_LETTERS = 32, LEAST_WIDTHS = { molecule: 280, text: 160, date: 104 };

/** Wide enough for the heading. `column` is absent while the sheet is being read. */
export function widthOf(name, reading, column) {
  const caption = column ? captionOf(reading, column).join("  ").length : 12;
  return Math.max(Math.round(LETTER * Math.max(Math.min(name.length, MOST_LETTERS), caption)) + MARGINS, LEAST_WIDTHS[column?.kind] ?? 0);
}

/** The name, and under it how the column was read. `describe` gives that, or nothing while it waits. */
export class Heading {
  init(params) {
    this.root = element("div", "data-heading");
    this.refresh(params);
  }

  getGui() {
    return this.root;
  }

  refresh({ displayName, describe }) {
    const { name, unit } = nameAndUnit(displayName), [reading, column] = describe(displayName);
    const title = element("span", "hw-name", element("span", "", name), element("span", "hw-unit", unit && ` (${unit})`));
    const how = element("span", "data-how");
    const [role, kind] = column ? captionOf(reading, column) : [];
    if (column) how.append(element("span", `hw-tag ${roleClass(column)}`, role), kind);
    this.root.title = displayName;
    this.root.replaceChildren(title, how);
    return true;
  }
}

export const pictureOf = (smiles) => `api/molecule?${new URLSearchParams({ smiles })}`;

export function moleculeCell({ value }) {
  if (!value) return element("span", "");
  const picture = Object.assign(element("img", ""), { src: pictureOf(value), alt: "", loading: "lazy" });
  return element("span", "data-molecule", picture, element("span", "", value));
}
