// An answer never moves on by itself. So every control acts on the text in view, and repeating it does no harm.
const { scheme, tasks, marks } = data;
const DOUBLE_TAP = 300; // In milliseconds.

let notice = "";
let lastExport = null;

const answerTo = (task) => currentRater().answers[task.id] ?? {};
const snapshot = () => JSON.stringify({ ...currentRater(), at: null });
const isFinished = () => place === tasks.length - 1 && countRated() === tasks.length;

function notify(message) {
  notice = message;
  draw();
}

function go(target) {
  place = Math.max(0, Math.min(tasks.length - 1, target));
  changeStore(() => (currentRater().at = place));
  notify("");
  if (document.activeElement.disabled) focusNext();
  if ($("task").getBoundingClientRect().top < 0) $("task").scrollIntoView();
}

function goToUnrated() {
  const unrated = [...tasks.keys()].filter((at) => !isRated(tasks[at]));
  if (unrated.length) go(unrated.find((at) => at > place) ?? unrated[0]);
}

// After the last text come those that were skipped, and then one export.
function goOn() {
  if (place < tasks.length - 1) go(place + 1);
  else if (!isFinished()) goToUnrated();
  else if (lastExport !== snapshot()) exportRatings();
  else notify("Exported already. Send the file back.");
}

// Enter and Space then go on, and do not repeat the answer.
const focusNext = () => $("next").focus({ preventScroll: true });

function record(changes) {
  if (!requireRater()) return;
  const task = tasks[place];
  changeStore(() => (currentRater().answers[task.id] = { ...answerTo(task), ...changes }));
  notify(countRated() === tasks.length ? "All rated. Export, and send the file back." : "");
  focusNext();
}

const clearRating = () => record({ rating: undefined });
const toggleMark = (name, mark) => record({ [name]: answerTo(tasks[place])[name] === mark ? undefined : mark });

function cycleMark(name) {
  const order = [undefined, ...[...marks].reverse()];
  record({ [name]: order[order.indexOf(answerTo(tasks[place])[name]) + 1] });
}

// By the id and the date, `rate merge` takes only the last export of this work.
function exportRatings() {
  if (!requireRater()) return;
  const rater = currentRater();
  if (!hasWork(rater)) return notify("Nothing is rated under this name yet.");
  const stamp = { work_id: rater.id, exported_at: new Date().toISOString(), paraeval_format: data.format };
  const rows = tasks.map((task) => ({ id: task.id, rater: rater.name, ...answerTo(task), rating: answerTo(task).rating ?? null, ...stamp }));
  const file = new Blob(rows.map((row) => `${JSON.stringify(row)}\n`), { type: "application/x-ndjson" });
  const name = `${data.study}-${rater.name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.jsonl`;
  html("a", { href: URL.createObjectURL(file), download: name }).click();
  lastExport = snapshot();
  notify(`Exported with ${countRated()} of ${tasks.length} rated.`);
}

function draw() {
  const task = tasks[place];
  const done = countRated();
  setText($("status"), `Text ${place + 1} of ${tasks.length}. ${done} rated.`);
  for (const side of ["against", "prediction"]) {
    const { text, lang, dir } = task[side];
    setText(Object.assign($(side), { lang, dir }), text);
  }
  Object.assign($("progress"), { max: tasks.length, value: done });
  for (const button of $("answers").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", answerTo(task)[button.name] === button.value);
  }
  $("previous").disabled = place === 0;
  $("clear").disabled = !isRated(task);
  $("unrated").disabled = done === tasks.length;
  $("next").classList.toggle("primary", isRated(task));
  setText($("next").firstChild, isFinished() ? "Finish" : "Next");
  setText($("notice"), notice || (isSaved ? "" : "Not saved here. Export before you close."));
  const others = raters.filter((rater) => rater.id !== raterId && hasWork(rater));
  const listed = others.map((rater) => `${rater.name} (${countRated(rater)} rated)`).join(", ");
  setText($("others"), listed && `Also in this browser: ${listed}. Type a name to go on with its work.`);
}

// A screen reader announces every text that is written, even if it is the same.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function choiceButton(choice) {
  const meaning = scheme.ordinal ? [choice.meaning] : [html("b", {}, choice.name), ". ", choice.meaning];
  const button = html("button", { name: "rating", value: choice.name }, html("kbd", {}, choice.key), html("span", {}, ...meaning));
  button.addEventListener("click", () => record({ rating: choice.name }));
  return button;
}

function criterionRow([name, meaning]) {
  const buttons = marks.map((mark) => html("button", { name, value: mark }, mark));
  for (const button of buttons) button.addEventListener("click", () => toggleMark(name, button.value));
  const key = html("kbd", { "aria-hidden": true }, name[0].toUpperCase());
  return html("div", { role: "group", "aria-label": `${meaning} (${name})` }, html("span", {}, key, meaning), ...buttons);
}

const shortcuts = new Map([
  ["arrowleft", () => go(place - 1)],
  ["arrowright", () => go(place + 1)],
  ["backspace", clearRating],
  ["u", goToUnrated],
  ["e", exportRatings],
  ...scheme.choices.map((choice) => [choice.key, () => record({ rating: choice.name })]),
  ...scheme.criteria.map(([name]) => [name[0], () => cycleMark(name)]),
]);

function onKey(event) {
  if (event.target === $("rater") || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "enter" && event.repeat) event.preventDefault(); // Held down, it would run past the texts.
  else if (key === "enter" && event.target === document.body) goOn();
  else if (shortcuts.has(key) && $("shortcuts").checked) {
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) shortcuts.get(key)();
  }
}

// A press leaves the name field before its click arrives. The name waits for the click, so that nothing moves between.
let isPressed = false;
let isTouch = false;
let lastClick = {};

// Two clicks could reach a text that the rater has not seen, so they do nothing: the second of a double click or tap,
// and one that signs in a rater who had got to another text.
function screenClick(event) {
  const button = event.target.closest("button");
  if (event.target.closest("#who label, #start")) return;
  const isDoubleTap = isTouch && button === lastClick.button && event.timeStamp - lastClick.time < DOUBLE_TAP;
  lastClick = { button, time: event.timeStamp };
  const seen = place;
  takeName();
  if (button && (event.detail > 1 || isDoubleTap || place !== seen)) {
    event.stopPropagation();
    if (!$("asking").open) focusNext();
  }
}

$("question").textContent = scheme.question;
$("against-title").textContent = scheme.against[0].toUpperCase() + scheme.against.slice(1);
$("choices").append(...scheme.choices.map(choiceButton));
$("criteria").append(...scheme.criteria.map(criterionRow));
$("criteria").hidden = !scheme.criteria.length;

$("rater").addEventListener("input", () => $("asking").close());
$("rater").addEventListener("blur", () => !isPressed && document.hasFocus() && takeName()); // Not on leaving the window.
$("who").addEventListener("submit", (event) => {
  event.preventDefault();
  takeName();
  if ($("asking").open) $("asked").focus();
  else if (requireRater()) document.activeElement.blur();
});
$("previous").addEventListener("click", () => go(place - 1));
$("next").addEventListener("click", goOn);
$("unrated").addEventListener("click", goToUnrated);
$("clear").addEventListener("click", clearRating);
$("export").addEventListener("click", exportRatings);
addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"));
addEventListener("mousedown", () => (isPressed = true));
addEventListener("mouseup", () => (isPressed = false));
addEventListener("click", screenClick, { capture: true });
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  const { name } = currentRater();
  readStore();
  if (currentRater().name === name) draw();
  else showName();
});

welcome();
