// Shows one item at a time, keeps the picks in the browser, and saves them as a table.
// It only ever shows, hides and marks what the page already holds, and builds no markup.
"use strict";

const byId = (id) => document.getElementById(id);
const { project, earlier } = JSON.parse(byId("data").textContent);
const items = [...document.querySelectorAll("[data-key]")];
const screens = [...items, byId("end")];

// A browser may give all local files one store, so the name tells the pages apart.
const storeName = `aggregation-hub review 1 ${location.pathname} ${project}`;
let decisions = new Map();
let isStored = true;
let position = 0;

const keyOf = (item) => JSON.stringify(JSON.parse(item.dataset.key));
const decisionOf = (option) => JSON.parse(option.dataset.decision);
const optionsOf = (item) => [...item.querySelectorAll(".answer")];
const isOpen = (item) => !decisions.has(keyOf(item));

function withStore(action) {
  try {
    if (isStored) action(localStorage);
  } catch {
    isStored = false;
    byId("unsaved").hidden = false;
  }
}

function load() {
  withStore((store) => (decisions = new Map(JSON.parse(store.getItem(storeName)))));
}

function change(edit) {
  load(); // The page may be open in another tab too.
  edit();
  withStore((store) => store.setItem(storeName, JSON.stringify([...decisions])));
}

function decide(decision) {
  change(() => decisions.set(keyOf(items[position]), decision));
  show(position + 1);
}

function undecide() {
  if (!items[position]) return;
  change(() => decisions.delete(keyOf(items[position])));
  show(position);
}

function forget() {
  if (!confirm("Forget every decision that this browser keeps for this page?")) return;
  change(() => decisions.clear());
  show(0);
}

function decideTyped(input) {
  const text = input.value.trim();
  const listed = [...(input.list?.options ?? [])].find((option) => option.value === text);
  input.setCustomValidity(input.list && !listed ? "Pick a label from the list." : "");
  if (input.reportValidity() && text) decide(listed ? decisionOf(listed) : text);
}

function show(wanted) {
  document.activeElement.blur();
  screens[position].hidden = true;
  position = Math.max(0, Math.min(wanted, items.length));
  screens[position].hidden = false;
  const item = items[position];
  if (item) markDecision(item, decisions.get(keyOf(item)));

  const decided = items.length - items.filter(isOpen).length;
  byId("count").textContent = `${decided} of ${items.length} decided`;
  byId("place").textContent = item ? `Item ${position + 1} of ${items.length}` : "";
  byId("clear").disabled = !item || isOpen(item);
  byId("previous").disabled = position === 0;
  byId("next").disabled = !item;
  document.querySelector("progress").value = decided;
  scrollTo(0, 0);
}

function markDecision(item, decision) {
  const picked = optionsOf(item).find((option) => decisionOf(option) === decision);
  for (const option of optionsOf(item)) option.setAttribute("aria-pressed", option === picked);
  const input = item.querySelector("input");
  if (!input) return;
  const listed = [...(input.list?.options ?? [])].find((each) => decisionOf(each) === decision);
  input.value = picked ? "" : (listed?.value ?? decision ?? "");
}

function showOpenItem(from) {
  const open = items.flatMap((item, index) => (isOpen(item) ? [index] : []));
  show(open.find((index) => index >= from) ?? open[0] ?? items.length);
}

// An apostrophe stops a spreadsheet from running a cell as a formula. `--decisions` takes it off.
function cell(text) {
  const isFormula = /^'*\s*[=+\-@]/.test(text) && !/^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function download() {
  load();
  // The run's own decisions win, since someone may have edited that file after a download.
  const all = new Map(decisions);
  for (const [item, question, decision] of earlier) all.set(JSON.stringify([item, question]), decision);
  const rows = [...all].map(([key, decision]) => [...JSON.parse(key), decision].map(cell).join(","));
  // Excel needs the byte order mark to read the file as UTF-8.
  const table = ["\ufeffitem,question,decision", ...rows, ""].join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([table], { type: "text/csv" }));
  link.download = "decisions.csv";
  link.click();
}

const actionsByKey = {
  arrowleft: () => show(position - 1),
  arrowright: () => show(position + 1),
  backspace: undecide,
  delete: undecide,
  enter: () => screens[position].querySelector(".suggested")?.click(),
  n: () => showOpenItem(position + 1),
  o: () => screens[position].querySelector("input")?.focus(),
  d: download,
};

function actionFor({ key, code, target, repeat }) {
  if (target.matches("input")) {
    return { Enter: () => decideTyped(target), Escape: () => target.blur() }[key];
  }
  // A key that is held down must not decide a run of items unseen.
  if (repeat && !key.startsWith("Arrow")) return () => {};
  if ((key === "Enter" || key === " ") && target.matches("a, button, .answer")) {
    return () => target.click();
  }
  // Some keyboards, such as the French one, have other characters on the digits' keys.
  const digit = /^[1-9]$/.test(key) ? key : code.match(/^Digit([1-9])$/)?.[1];
  if (digit) return () => optionsOf(screens[position])[digit - 1]?.click();
  return actionsByKey[key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  const action = isShortcut ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.querySelector("main").addEventListener("click", ({ target, detail: clicks }) => {
  const option = target.closest(".answer");
  // Dragging over an answer's text, to copy it, is no decision. Nor is half of a double click.
  const isStray = clicks > 1 || (clicks === 1 && String(getSelection()) !== "");
  if (option && !isStray) decide(decisionOf(option));
});
byId("previous").addEventListener("click", actionsByKey.arrowleft);
byId("next").addEventListener("click", actionsByKey.arrowright);
byId("clear").addEventListener("click", undecide);
byId("forget").addEventListener("click", forget);
byId("download").addEventListener("click", download);

load();
showOpenItem(0);
