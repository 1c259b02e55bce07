// One card for each input: its value, its curves, its slider, and the range of the data.

import { drawCurves } from "./curves.js";
import { html, svg } from "./dom.js";
import { dateText, setting } from "./format.js";

/** `actions.move(name, value)` and `actions.hold(name, isHeld)` are told of every change. */
export function card(input, index, actions) {
  const id = `input-${index}`, hasRange = input.least !== null;
  let isTyping = false;
  const box = entry(input, id, (value) => {
    isTyping = false;
    actions.move(input.name, value);
  });
  box.addEventListener("input", () => { isTyping = true; });
  const slider = !hasRange ? null : html("input", {
    type: "range", min: input.least, max: input.most, step: input.step, "aria-label": `${input.label}, slider`,
    oninput: () => actions.move(input.name, Number(slider.value)),
  });
  const picture = svg("svg", { role: "img", "aria-label": `The prediction against ${input.label}`, height: 0 });
  const hold = html("input", {
    type: "checkbox", "aria-label": `Hold ${input.label}`, onchange: () => actions.hold(input.name, hold.checked),
  });
  const node = html("div", { class: "card" },
    html("div", { class: "head" }, html("label", { for: id, title: input.name }, input.label), box),
    picture, slider,
    html("p", { class: "foot quiet" }, html("span", {}, inTheData(input)), html("label", {}, hold, "hold")));
  return {
    node, input,
    /** Text that is still being typed, or has yet to be corrected, is left alone. */
    show(value, isHeld) {
      if (read(input, box) !== value && !(document.activeElement === box && (isTyping || read(input, box) === null))) {
        box.value = input.kind === "date" ? dateText(value) : setting(input, value);
        box.removeAttribute("aria-invalid");
      }
      if (slider) {
        slider.value = value;
        slider.setAttribute("aria-valuetext", setting(input, value));
      }
      hold.checked = isHeld;
    },
    draw(width, curve, value, panels, panelHeight, isOutside) {
      if (hasRange || input.kind === "text") drawCurves(picture, width, input, curve, value, panels, panelHeight);
      node.classList.toggle("is-outside", isOutside && hasRange && (value < input.low || value > input.high));
    },
  };
}

function entry(input, id, changed) {
  if (input.kind === "text") {
    const list = html("select", { id, onchange: () => changed(list.value) });
    for (const name of input.categories) list.append(html("option", { value: name }, name));
    return list;
  }
  const box = html("input", {
    id, type: input.kind === "date" ? "datetime-local" : "text", autocomplete: "off",
    onchange: () => {
      const value = read(input, box);
      box.setAttribute("aria-invalid", value === null);
      changed(value);
    },
  });
  return box;
}

function read(input, box) {
  if (input.kind === "text") return box.value;
  return input.kind === "date" ? (box.value ? Date.parse(`${box.value}Z`) / 1000 : null) : typedNumber(box.value);
}

/** Null unless it is plainly one number. A decimal comma will do, but 1,250 could be read two ways. */
export function typedNumber(typed) {
  const text = typed.trim().replace("−", "-");
  const isPlain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) && !/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  const value = Number(text.replace(",", "."));
  return isPlain && Number.isFinite(value) ? value : null;
}

function inTheData(input) {
  if (input.kind === "text") return `${input.categories.length} in the data`;
  if (input.low === null) return "The range of the data is not known.";
  const [low, high] = [input.low, input.high].map((end) => setting(input, end));
  return low === high ? `Data: always ${low}` : `Data: ${low} to ${high}`;
}
