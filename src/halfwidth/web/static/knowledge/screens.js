// What the user knows besides the runs: a related table, or an equation.

import { loadStyle } from "../shell/kit.js";
import { EquationScreen } from "./equation.js";
import { RelatedScreen } from "./related.js";

loadStyle(import.meta.resolve("./knowledge.css"));

export default [
  { id: "related", label: "Related data", component: RelatedScreen, needs: "sheet" },
  { id: "equation", label: "Equation", component: EquationScreen, needs: "sheet" },
];
