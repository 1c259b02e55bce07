// The components that every template can use.

export { HwAnswer } from "./answer.js";
export { HwChart } from "./chart.js";
export { HwDrop } from "./drop.js";
export { HwFindings } from "./findings.js";
export { HwGrid } from "./grid.js";
export { HwCard, HwEmpty, HwName, HwNotice, HwScreen, HwStat } from "./layout.js";
export { HwNumber } from "./number.js";
export { HwRemedies } from "./remedy.js";
