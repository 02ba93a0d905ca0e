// Who is rating, and each rater's work, which the browser keeps. The version of its form is in the key.
const STORE = `paraeval-raters-1-${data.study}`;

// Each is {id, name, at, answers}, where `at` is the text last seen. The id outlasts a change of name.
let raters = [];
let isSaved = true;
// Who works in this tab, and on which text. Another tab changes neither. A visitor can only read.
let raterId = null;
let place = 0;
const visitor = { name: "", at: 0, answers: {} };

const currentRater = () => raters.find(({ id }) => id === raterId) ?? visitor;
const raterCalled = (name) => raters.find((rater) => rater.name === name);
const hasWork = (rater) => Object.keys(rater.answers).length > 0;
const isRated = (task, rater = currentRater()) => rater.answers[task.id]?.rating !== undefined;
const countRated = (rater = currentRater()) => data.tasks.filter((task) => isRated(task, rater)).length;
const newId = () => `w${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

// After one failure the page works from memory, so that an older copy cannot replace what was not saved.
function withStorage(action) {
  try {
    if (isSaved) action(localStorage);
  } catch {
    isSaved = false;
  }
}

// Stored work may lack an id or a name.
function readStore() {
  withStorage((storage) => (raters = JSON.parse(storage.getItem(STORE))?.raters ?? raters));
  raters = raters.map((rater) => ({ id: newId(), ...rater, name: rater.name || "unnamed" }));
}

// It reads first, since another tab may have written.
function changeStore(change = () => {}) {
  readStore();
  change();
  withStorage((storage) => storage.setItem(STORE, JSON.stringify({ raters })));
}

function become(name) {
  changeStore(() => raterCalled(name) ?? raters.push({ id: newId(), name, at: 0, answers: {} }));
  raterId = raterCalled(name).id;
  place = currentRater().at;
  history.replaceState({ raterId }, "");
  showName();
}

function rename(name) {
  changeStore(() => {
    raters = raters.filter((rater) => rater.name !== name || hasWork(rater));
    currentRater().name = name;
  });
  showName();
}

function showName() {
  $("rater").value = currentRater().name;
  $("asking").close();
  notify("");
}

// `replies` are pairs of a button's text and its action. No button has the focus, so a stray key chooses none.
function ask(question, replies) {
  const buttons = replies.map(([text, action]) => {
    const button = html("button", {}, text);
    button.addEventListener("click", action);
    return button;
  });
  $("asked").textContent = question;
  $("replies").replaceChildren(...buttons);
  $("asking").show();
  $("asked").focus();
}

// Acts on the name that has been typed.
function takeName() {
  if ($("asking").open) return;
  const name = $("rater").value.normalize().trim().replace(/\s+/g, " ");
  const rater = currentRater();
  if (!name || name === rater.name) $("rater").value = rater.name;
  else if (!hasWork(rater) || hasWork(raterCalled(name) ?? visitor)) become(name);
  else {
    ask(`The work here is under the name “${rater.name}” (${countRated()} rated). Is “${name}” the same person?`, [
      ["Yes, keep my work", () => rename(name)],
      ["No, start as a new rater", () => become(name)],
    ]);
  }
}

// Whether someone may rate. If not, it says what is missing.
function requireRater() {
  if ($("asking").open) {
    notify("Answer the question first.");
    $("asked").focus();
  } else if (currentRater() === visitor) {
    notify("Type your name first.");
    $("rater").focus();
  } else return true;
  return false;
}

// Only a reload keeps the rater. A browser that is opened again restores the history too, perhaps for someone else.
function welcome() {
  changeStore();
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  raterId = isReload ? history.state?.raterId : null;
  place = currentRater().at;
  history.replaceState({ raterId }, "");
  showName();
  if (currentRater() !== visitor) return;
  const known = raters.filter(hasWork).map((rater) => [`I am ${rater.name} (${countRated(rater)} rated)`, () => become(rater.name)]);
  const asNewcomer = () => {
    $("asking").close();
    requireRater();
  };
  if (known.length) ask("Who is rating?", [...known, ["Someone else", asNewcomer]]);
  $("rater").focus();
}
