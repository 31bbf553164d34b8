// One key for each decision in the review queue and the audit.
"use strict";

// What this tab has done. It outlives a reload, so that undo does too.
const memoryKey = `reviewing ${location.pathname}`;
const memory = JSON.parse(sessionStorage.getItem(memoryKey)) ?? { steps: [], notes: {} };
const { steps, notes } = memory;
const review = () => document.getElementById("review").dataset;
// The keys' bar is never redrawn, so a note keeps the keyboard while the next attempt comes in.
const bar = document.querySelector(".keys");
const note = document.getElementById("note");
const points = document.getElementById("points");

function showKeys() {
  const { attempt, points: full, who } = review();
  // The note of an attempt that was skipped comes back with it.
  note.value = (notes[attempt] ?? "") + note.value;
  delete notes[attempt];
  sessionStorage.setItem(memoryKey, JSON.stringify(Object.assign(memory, { who })));
  const last = steps.at(-1);
  for (const button of bar.querySelectorAll("button")) {
    button.disabled = button.dataset.key === "u" ? !last && !memory.unsure : !attempt;
  }
  bar.hidden = !attempt && !last && !note.value && document.activeElement !== note;
  Object.assign(points, { hidden: !full, max: full, placeholder: `Points of ${full} (${full < 10 ? `0–${Math.floor(full)} or ` : ""}P)` });
  const said = last ? [`Last: ${last.said}, `, linkTo(last.page, last.name)] : [];
  document.getElementById("last").replaceChildren(...said);
}

function addressOf(place) {
  const query = new URLSearchParams(Object.entries(place).filter(([, value]) => value));
  return location.pathname + (query.size ? `?${query}` : "");
}

async function show(skip, at, reviewer = { who: review().who }) {
  await refresh(addressOf({ skip, at, ...reviewer }));
  history.replaceState(null, "", addressOf({ skip, at, who: review().who }));
  scrollTo(0, 0);
}

function begin(said) {
  const { attempt, api, skip, name, page } = review();
  const step = { attempt, api, skip, name, page, said, note: note.value };
  note.value = points.value = "";
  return step;
}

async function skip() {
  if (!review().attempt) return;
  const step = begin("skipped");
  steps.push(step);
  notes[step.attempt] = step.note;
  await show(step.skip ? `${step.skip},${step.attempt}` : step.attempt);
}

async function decide(said, mark) {
  if (!review().attempt) return;
  const step = begin(said);
  const body = { ...mark, note: step.note, overwrite: false, blind: review().blind === "true" };
  if (document.getElementById("alike")?.checked) body.same_answer = true;
  try {
    // A save whose reply was lost may have been stored. The same one again keeps its id.
    step.sent = JSON.stringify([step.attempt, body]);
    if (memory.unsure?.attempt === step.attempt && memory.unsure.sent !== step.sent) await takeBack();
    step.decision = memory.unsure?.sent === step.sent ? memory.unsure.decision : newId();
    memory.unsure = step;
    const response = await callApi("PUT", step.api, { ...body, decision: step.decision });
    const covered = Number(response.headers.get("Tripos-Covered"));
    if (covered > 1) step.said += `, ${covered} attempts`;
  } catch (error) {
    if (error.status < 500) memory.unsure = null;
    if (error.status === 409) {
      await show(step.skip);
      if (step.note) error.message += ` Your note, “${step.note}”, is still in its box.`;
    }
    note.value = step.note + note.value;
    showKeys();
    throw Object.assign(error, { link: linkTo(step.page, `Open ${step.name}.`) });
  }
  memory.unsure = null;
  steps.push(step);
  showKeys();
  await show(step.skip);
}

function givePoints(given) {
  const full = Number(review().points);
  if (!(given >= 0 && given <= full)) throw new Error(`Give from 0 to ${full} points.`);
  return decide(`${given} of ${full}`, { score: given / full });
}

async function takeBack() {
  const { api, decision } = memory.unsure;
  await callApi("DELETE", `${api}?decision=${decision}`).catch((error) => {
    if (error.status !== 409) throw error; // Otherwise it had never been stored.
  });
  memory.unsure = null;
}

async function undo() {
  if (memory.unsure) {
    const { skip, attempt } = memory.unsure;
    await takeBack();
    return show(skip, attempt);
  }
  const step = steps.at(-1);
  if (!step) return;
  try {
    if (step.decision) await callApi("DELETE", `${step.api}?decision=${step.decision}`);
  } catch (error) {
    if (error.status === 409) steps.pop();
    showKeys();
    throw Object.assign(error, { link: linkTo(step.page, `Open ${step.name}.`) });
  }
  steps.pop();
  notes[review().attempt] = note.value;
  note.value = "";
  notes[step.attempt] = step.note;
  await show(step.skip, step.attempt);
}

const ACTIONS = {
  c: () => decide("correct", { verdict: "correct" }),
  x: () => decide("incorrect", { verdict: "incorrect" }),
  s: skip,
  u: undo,
};

function typeIn(box, event) {
  if (!["Enter", "Escape"].includes(event.key)) return;
  box.blur();
  const given = points.valueAsNumber;
  if (box === points && event.key === "Enter") act(main, () => givePoints(given));
}

// A key that is held down, or pressed before the next attempt is shown, decides nothing.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox])")) {
    return bar.contains(event.target) && typeIn(event.target, event);
  }
  const key = event.key.toLowerCase();
  const box = { n: note, p: review().points && points }[key];
  const isPoints = /^\d$/.test(key) && review().points && review().points < 10;
  if (!box && !isPoints && !ACTIONS[key]) return;
  event.preventDefault();
  if (!box) return act(main, ACTIONS[key] ?? (() => givePoints(Number(key))));
  // This never waits, or the note's letters would be taken for decisions.
  bar.hidden = false;
  box.focus();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-key]");
  if (!button) return;
  // Left with the focus, it would take the Space that is meant to scroll the next attempt.
  if (event.detail) main.focus({ preventScroll: true });
  act(main, ACTIONS[button.dataset.key]);
});

document.addEventListener("refreshed", showKeys);

// Each tab is one reviewer. The address says which, so that a reload keeps its attempt.
{
  const { who, skip, holders } = review();
  const at = new URLSearchParams(location.search).get("at");
  const [before, isNew] = [memory.who, review().new === "true"];
  showKeys();
  if (!isNew && who !== before) act(main, () => show(skip, at, {})); // Someone else's link.
  else if (isNew && holders.split(" ").includes(before)) act(main, () => show(skip, at, { who: before, was: who }));
  else history.replaceState(null, "", addressOf({ skip, at, who }));
}
