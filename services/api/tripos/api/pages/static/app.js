// What every page shares: calling the REST routes, and keeping the page up to date.
// The server draws all HTML. No script here builds any from a problem, a response or a name.
"use strict";

const UNREACHABLE = "The server cannot be reached.";

async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 401 || (response.redirected && response.url.includes("/login"))) {
    location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}${location.hash}`);
    throw new Error("Sign in again.");
  }
  return response;
}

async function callApi(method, address, body, headers = {}) {
  if (body && !(body instanceof FormData)) {
    headers = { ...headers, "Content-Type": "application/json" };
    body = JSON.stringify(body);
  }
  const response = await request(address, { method, body, headers });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  const error = new Error(refusal?.detail ?? `The server answered ${response.status}.`);
  throw Object.assign(error, { status: response.status });
}

// How the text in a box becomes a value, by the box's `data-syntax`.
const SYNTAXES = {
  lines: (text) => text.split(/\r?\n/).filter(Boolean),
  list: (text) => SYNTAXES.lines(text).map((line) => line.trim()).filter(Boolean),
  // A JSON list, or JSON Lines.
  rows: (text, name) => SYNTAXES.json(/^\s*\[/.test(text) ? text : `[${text.trim().replace(/}\s*\n\s*{/g, "},{")}]`, name),
  pairs: (text) => Object.fromEntries(text.split(",").map((pair) => pair.split(/=(.*)/, 2).map((side) => side.trim()))),
  json(text, name) {
    try {
      return JSON.parse(text);
    } catch {
      throw new Error(`Field \`${name}\`: it is not JSON.`);
    }
  },
};

function valueOf({ type, name, dataset }, text) {
  if (text === "") return null;
  if (dataset.syntax in SYNTAXES) return SYNTAXES[dataset.syntax](text, name);
  if (type === "text" && dataset.syntax) return text.trim() || null;
  return { number: Number(text), checkbox: true }[type] ?? text;
}

// A form's filled fields, with numbers and checkboxes as JSON has them. `a.b` is `b` within `a`.
function fieldsOf(form, submitter) {
  const fields = JSON.parse(form.dataset.with ?? "{}");
  for (const [name, value] of new FormData(form, submitter)) {
    const control = form.querySelector(`[name="${name}"]`);
    if (value === "" && !("nullable" in control.dataset)) continue;
    const [outer, inner] = name.split(".");
    const typed = valueOf(control, value);
    fields[outer] = inner ? { ...fields[outer], [inner]: typed } : typed;
  }
  return fields;
}

// A header carries only ASCII, and a message quotes a value as Python would: both have escapes.
function unescaped(text) {
  const escape = /\\(?:\\|x([89a-f][0-9a-f])|u([0-9a-f]{4})|U(000[0-9a-f]{5}))/g;
  return text.replace(escape, (_, a, b, c) => ((a ?? b ?? c) ? String.fromCodePoint(parseInt(a ?? b ?? c, 16)) : "\\"));
}

// The server names a setting by its field or its flag, and a form knows it by its label.
function inFormWords(form, text) {
  const labelOf = (name) => {
    const control = [...form.elements].find((e) => name === e.name || name === e.dataset.alias);
    const label = control?.labels?.[0];
    if (!label || control.type === "radio") return null;
    return `“${[...label.childNodes].find((n) => n.nodeType === Node.TEXT_NODE && n.data.trim()).data.trim()}”`;
  };
  const field = (whole, name) => {
    for (const parts = name.split("."); parts.length; parts.pop()) {
      if (labelOf(parts.join("."))) return labelOf(parts.join("."));
    }
    return whole;
  };
  const flag = (_, name, pairs) => {
    const label = labelOf(name.replaceAll("-", "_")) ?? `the command line's ${name.replaceAll("-", " ")} option`;
    return pairs ? `${label}, as${pairs.replaceAll(` --${name}`, ",")}` : label;
  };
  return unescaped(text)
    .replace(/ \(over REST, `\w+`\)/g, "")
    .replace(/ -s,/g, " --subsample,")
    .replace(/(?:^|(?<=\. ))Field `([^`]+)`/g, field)
    .replace(/`(max_drop|against|repeat|model|solver)`(?= needs| is|\.| in the request)/g, field)
    .replace(/`?(?<![\w-])--([a-z][a-z-]+)((?: \w+=\w+)(?: --\1 \w+=\w+)*)?`?(?: \(`\w+`\))?/g, flag);
}

const linkTo = (href, textContent) => Object.assign(document.createElement("a"), { href, textContent });
const newId = () => [...crypto.getRandomValues(new Uint32Array(2))].map((n) => n.toString(16)).join("");

const toast = document.getElementById("toast");
toast.addEventListener("click", () => (toast.hidden = true));

// Does one thing at a time for an element, and shows an error in it if it has a place for one.
async function act(element, action) {
  if (element.ariaBusy === "true") return;
  const alert = element.querySelector(":scope > [role=alert]") ?? toast;
  alert.hidden = true;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    alert.textContent = element.matches("form") ? inFormWords(element, error.message) : error.message;
    if (error.link) alert.append(" ", error.link);
    alert.hidden = false;
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    element.ariaBusy = null;
  }
}

// What the page before has left to be said here, such as the server's guesses about a file.
const warnings = document.getElementById("warnings");
if (warnings) {
  warnings.textContent = sessionStorage.getItem(`warnings ${location.pathname}`);
  warnings.hidden = !warnings.textContent;
  sessionStorage.removeItem("warnings /");
}

const main = document.querySelector("main");
const drawn = new Map([...main.querySelectorAll("[data-live]")].map((e) => [e.id, e.outerHTML]));
let latestRefresh = 0;
let timer;
let leaving = false;

// Fetches the page again, and replaces each `data-live` part that the server now draws differently.
async function refresh(address = location.href) {
  const mine = ++latestRefresh;
  clearTimeout(timer);
  try {
    const response = await request(address);
    if (leaving) return;
    if (response.status === 404) return leave("/", "That run has been deleted.");
    if (!response.ok) throw new Error(UNREACHABLE);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine !== latestRefresh) return;
    main.dataset.refresh = fresh.querySelector("main").dataset.refresh;
    for (const part of fresh.querySelectorAll("[data-live]")) {
      if (drawn.get(part.id) === part.outerHTML) continue;
      const old = document.getElementById(part.id);
      if (!old || (old.closest("dialog[open]") && old.querySelector("input"))) continue;
      drawn.set(part.id, part.outerHTML);
      replace(old, part);
    }
    document.dispatchEvent(new Event("refreshed"));
  } finally {
    if (mine === latestRefresh) schedule();
  }
}

// For a page that is no more. It leaves the history too, so that Back does not lead to it.
function leave(address, message = "") {
  leaving = true;
  sessionStorage.setItem(`warnings ${address}`, message);
  location.replace(address);
}

// Keeps what the reader had open, and where the keyboard was.
function replace(old, part) {
  for (const open of old.querySelectorAll("details[id][open]")) {
    part.querySelector(`#${open.id}`)?.setAttribute("open", "");
  }
  const stops = (root) => [...root.querySelectorAll("a, button, summary")];
  const focused = document.activeElement;
  const place = stops(old).indexOf(focused);
  old.replaceWith(part);
  if (place < 0) return;
  const same = (e) => (focused.id ? e.id === focused.id : focused.href && e.href === focused.href);
  const twin = stops(part).find(same) ?? stops(part).find((e) => e.isEqualNode(focused));
  (twin ?? main).focus({ preventScroll: true });
}

// A part is not swapped under a click or a selection, which would be lost.
let pressed = false;
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(type, () => (pressed = type === "pointerdown"));
}

function schedule() {
  clearTimeout(timer);
  const seconds = Number(main.dataset.refresh);
  if (seconds && !leaving) timer = setTimeout(poll, 1000 * seconds);
}

async function poll() {
  if (document.hidden || pressed || !getSelection().isCollapsed) return schedule();
  const stale = `${UNREACHABLE} This page may be out of date; trying again.`;
  try {
    await refresh();
    if (toast.textContent === stale) toast.hidden = true;
  } catch {
    toast.textContent = stale;
    toast.hidden = false;
  }
}
schedule();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  act(form, async () => {
    const [method, address] = form.dataset.api.split(" ");
    const body = form.querySelector("[name]") ? fieldsOf(form, event.submitter) : undefined;
    // If the reply is lost, the same decision again is known as the same.
    if ("decides" in form.dataset) {
      const sent = (form.sent ??= {});
      body.decision = sent[JSON.stringify(body)] ??= newId();
      if ("points" in body) [body.score, body.points] = [body.points / form.dataset.decides, undefined];
      if (body.verdict) delete body.score;
    }
    try {
      await callApi(method, address, body);
    } catch (error) {
      // Someone else got there first, and the page should show what they did.
      if (error.status === 409 || error.status === 404) await refresh();
      throw error;
    }
    if (form.dataset.next) return leave(form.dataset.next);
    form.closest("dialog")?.close();
    await refresh();
  });
});

// The second half of a double click would land on whatever button has taken the first one's place.
let lastClick = {};
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!event.detail || !button || button.id === "theme") return;
  const { x, y, timeStamp } = event;
  const inPlace = Math.hypot(x - lastClick.x, y - lastClick.y) < 2 && timeStamp - lastClick.timeStamp < 500;
  if (event.detail > 1 || (inPlace && button.textContent !== lastClick.text)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  lastClick = { x, y, timeStamp, text: button.textContent };
}, true);

// Back can bring a page out of the browser's memory with its filters as they were left, which is
// not what its address says. `autocomplete="off"` sees to a page that is loaded again.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const form of document.querySelectorAll("[data-mirrors-address]")) form.reset();
  poll();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("summary")?.parentElement);
  const opener = target.closest("[data-open]");
  if (opener) document.getElementById(opener.dataset.open).showModal();
  target.closest("[data-close]")?.closest("dialog").close();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());
