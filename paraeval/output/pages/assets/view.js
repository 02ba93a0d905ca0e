// The address holds the value of every control and the section last used, and each view is drawn from its controls.
// So Back, Forward, a reload and a copied link all show the same thing.
const LONGEST_OPTION = 30;
const defaults = new Map();
const views = [];

function control(id, value) {
  $(id).value = value;
  defaults.set(id, $(id).value);
}

// `options` are pairs of a value and its text. A menu with nothing to choose is hidden.
function menu(id, options, usual = options[0][0]) {
  const labels = shortened(options.map(([, text]) => text));
  $(id).append(...options.map(([value, title], at) => html("option", { value, title }, labels[at])));
  $(id).closest("label").hidden = options.length < 2;
  control(id, usual);
}

// A menu cuts off the end of a long name, which is often all that tells it from another. So the middle goes instead.
function shortened(names) {
  const cut = (name, tail) => {
    const letters = [...name];
    return letters.length > LONGEST_OPTION ? `${letters.slice(0, LONGEST_OPTION - tail - 1).join("")}…${letters.slice(-tail).join("")}` : name;
  };
  for (let tail = LONGEST_OPTION / 2; tail < LONGEST_OPTION; tail++) {
    const short = names.map((name) => cut(name, tail));
    if (new Set(short).size === new Set(names).size) return short;
  }
  return names;
}

const numbered = (names) => [...names.entries()];
const metricMenu = (id, usual) => menu(id, numbered(data.metrics.map((metric) => metric.title)), usual);
// The value of a control that holds a number, or null where it says "All".
const chosen = (id) => ($(id).value === "" ? null : Number($(id).value));
// The value of a hidden control, which an edited address may have filled with anything.
const wholeNumber = (id) => Math.max(1, Number.parseInt($(id).value) || 1);

// Choosing in one menu what the other shows gives the other something else.
function keepApart(...ids) {
  for (const [one, other] of [ids, [...ids].reverse()]) {
    $(one).addEventListener("input", () => {
      if ($(one).value === $(other).value) $(other).selectedIndex = $(one).selectedIndex ? 0 : 1;
    });
  }
}

// Calls `draw` whenever one of these controls has changed.
function view(ids, draw) {
  views.push({ ids, draw, drawnFor: null });
}

function drawViews() {
  for (const each of views) {
    const values = JSON.stringify(each.ids.map((id) => $(id).value));
    if (values !== each.drawnFor) each.draw();
    each.drawnFor = values;
  }
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [id, usual] of defaults) {
    $(id).value = given.get(id) ?? usual;
    if ($(id).selectedIndex < 0) $(id).value = usual; // The menu has no such option.
  }
  drawViews();
  // In an entry of the history that it has seen, the browser itself goes back to where the reader was.
  if (history.state) return;
  history.replaceState({}, "");
  const named = [given.get("at"), ...given.keys()].map((id) => sectionOf($(id))).find(Boolean);
  if (named) goTo(named);
}

const sectionOf = (node) => node?.closest("main > [tabindex]")?.id;

// Sets some controls, and makes the whole a step in the history. All the letters of one search are one step.
function show(section, values = {}, { isTyping = false } = {}) {
  for (const [id, value] of Object.entries(values)) $(id).value = value;
  drawViews();
  const changed = [...defaults].filter(([id, usual]) => $(id).value !== usual);
  const address = `#${new URLSearchParams([...changed.map(([id]) => [id, $(id).value]), ["at", section]])}`;
  if (isTyping && history.state?.isTyping) history.replaceState({ isTyping }, "", address);
  else history.pushState({ isTyping }, "", address);
}

function goTo(section) {
  $(section).scrollIntoView();
  $(section).focus({ preventScroll: true });
}

addEventListener("input", ({ target }) => show(sectionOf(target), {}, { isTyping: target.type === "search" }));
addEventListener("popstate", readAddress);
addEventListener("DOMContentLoaded", readAddress);
for (const button of document.querySelectorAll("[data-section]")) {
  button.addEventListener("click", () => {
    show(button.dataset.section);
    goTo(button.dataset.section);
  });
}
