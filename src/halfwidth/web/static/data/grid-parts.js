// What the sheet's grid draws in its headings and cells. Users' text goes in as text nodes only.

import { nameAndUnit } from "../shell/kit.js";
import { isInput, isTarget, roleClass, roleLabel } from "./reading.js";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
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
    if (column) how.append(element("span", `hw-tag ${roleClass(column)}`, isTarget(column) ? "Result" : roleLabel(reading, column)));
    if (column && (isInput(column) || isTarget(column))) how.append(column.scale === "log" ? "log scale" : column.whole ? "whole" : column.kind);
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
