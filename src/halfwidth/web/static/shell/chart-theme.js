// How every chart looks, and keeping users' text out of the markup that Plotly reads in labels.

// The first four are those of the report.
export const colours = {
  blue: "#1f66a8", orange: "#d1580a", grey: "#6b7280", ink: "#1b2330", green: "#23794a",
  band: "rgba(31, 102, 168, 0.18)",
  outside: "rgba(107, 114, 128, 0.13)",
  series: ["#1f66a8", "#d1580a", "#23794a", "#7c4dab", "#b58105", "#0e8a96", "#b8336a", "#6b7280"],
  scale: [[0, "#f3f8fc"], [0.35, "#b3d2ea"], [0.7, "#5598cc"], [1, "#174f85"]],
};

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "%{": "&#37;{", "\n": "<br>" };
const CHARACTERS = Object.fromEntries(Object.entries(ENTITIES).map(([text, entity]) => [entity, text]));
// Their values are markup or code by design.
const AS_WRITTEN = new Set(["hovertemplate", "texttemplate", "operation", "tickformat", "hoverformat"]);

/** Text that Plotly shows as it is. A line break stays one. */
export const escaped = (text) => String(text).replace(/[&<>\n]|%\{/g, (found) => ENTITIES[found]);

const unescaped = (text) => text.replace(/&amp;|&lt;|&gt;|&#37;\{|<br>/g, (found) => CHARACTERS[found]);

function withTexts(value, changed) {
  if (typeof value === "string") return changed(value);
  if (Array.isArray(value)) return value.map((own) => withTexts(own, changed));
  if (value === null || typeof value !== "object" || ArrayBuffer.isView(value) || value instanceof Date) return value;
  const entries = Object.entries(value).map(([key, own]) => [key, AS_WRITTEN.has(key) ? own : withTexts(own, changed)]);
  return Object.fromEntries(entries);
}

/** A copy, since Plotly writes into what it is given. */
export const allEscaped = (value) => withTexts(value, escaped);

export const allUnescaped = (value) => withTexts(value, unescaped);

const axis = {
  automargin: true, gridcolor: "#edf0f4", linecolor: "#c3cad4", showline: true, zeroline: false, exponentformat: "e",
  ticks: "outside", ticklen: 4, tickcolor: "#c3cad4", title: { standoff: 8, font: { size: 12, color: "#1b2330" } },
};

export const template = {
  layout: {
    font: { family: "Roboto, system-ui, sans-serif", size: 12, color: "#566070" },
    colorway: colours.series,
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    margin: { l: 8, r: 12, t: 12, b: 8 },
    xaxis: axis,
    yaxis: axis,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "#1b2330", bordercolor: "#1b2330", font: { color: "#ffffff" }, namelength: -1 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
  },
};
