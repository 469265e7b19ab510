// Conveniences only: every page works without this file.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const boxes = () => all("input[type=checkbox][name=selected]");
const root = document.documentElement;

// Before the first paint, so that the page does not flash in the other theme.
if (localStorage.theme) root.dataset.theme = localStorage.theme;

root.classList.add("scripted");

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

function showLocalTimes() {
  for (const time of all("time")) {
    const moment = new Date(time.dateTime);
    time.title = time.textContent;
    // Sweden writes dates as ISO 8601 does.
    time.textContent = moment.toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
  }
}

function countSelection() {
  const names = boxes().filter((box) => box.checked).map((box) => box.dataset.tick);
  const count = names.length;
  for (const label of all("[data-selection]")) label.textContent = label.title = names.join(", ");
  for (const label of all("[data-selected]")) label.textContent = `${count} selected`;
  for (const box of all("[data-all]")) box.checked = count === boxes().length;
}

function select(chosen, checked) {
  for (const box of chosen) box.checked = checked;
  countSelection();
  rememberTicks();
}

// A case's page leads back to the queue as it was filtered, and on to its neighbours there.
function rememberQueue() {
  if (one("[data-queue]")) {
    const cases = all("[data-row] .subject").map((link) => link.pathname);
    sessionStorage.queue = JSON.stringify({ address: location.href, cases });
  }
  const back = one("[data-back]");
  const queue = JSON.parse(sessionStorage.queue ?? "null");
  const position = queue?.cases.indexOf(location.pathname) ?? -1;
  if (!back || position < 0) return;
  back.href = queue.address;
  for (const link of all("[data-neighbour]")) {
    const neighbour = queue.cases[position + Number(link.dataset.neighbour)];
    if (neighbour) Object.assign(link, { href: neighbour, hidden: false });
  }
}

function showChosenFiles(form) {
  const inputs = [...form.querySelectorAll("[type=file]")];
  const files = inputs.flatMap((input) => [...input.files]);
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
  const tooLarge = megabytes > Number(form.dataset.upload);
  inputs[0].setCustomValidity(tooLarge ? `An upload may hold ${form.dataset.upload} MB.` : "");
  for (const input of inputs) {
    const names = [...input.files].map((file) => file.name).join(", ");
    const label = input.parentElement.querySelector("[data-chosen]");
    label.dataset.chosen ||= label.textContent;
    label.textContent = names || label.dataset.chosen;
    input.parentElement.classList.toggle("filled", Boolean(names));
  }
}

function checkSizes(input) {
  const large = [...input.files].find((file) => file.size > input.dataset.mostMb * 2 ** 20);
  input.setCustomValidity(large ? `${large.name} is over ${input.dataset.mostMb} MB.` : "");
}

// Such as the household. Without scripts, the upload's own page asks for it.
function askForSubfolder() {
  const instead = one("[data-instead]");
  if (instead) instead.form.elements.subfolder.required = !instead.checked;
}

const currentRow = () => document.activeElement.closest("[data-row]");

function move(step) {
  const rows = all("[data-row]");
  if (!rows.length) return one(`[data-neighbour="${step}"][href]`)?.click();
  const position = currentRow() ? rows.indexOf(currentRow()) + step : 0;
  rows[position]?.querySelector(".subject").focus();
}

// The bar for the selected cases, or else for the one that has the focus.
function openBulk(action) {
  const own = currentRow()?.querySelector("[name=selected]");
  if (own && !boxes().some((box) => box.checked)) select([own], true);
  if (!boxes().some((box) => box.checked)) return null;
  const form = one("[data-queue]");
  if (action) form.elements.action.value = action;
  return form;
}

function decide() {
  if (one("[data-queue]")) return openBulk()?.elements.reason.focus();
  const action = one(".action[open]") ?? one(".action");
  if (!action) return;
  action.open = true;
  // Never a choice: the first space typed would pick it.
  action.querySelector("[name=reason], button").focus();
}

function comment() {
  (one("[data-queue]") ? openBulk("comment") : one("[data-comment]"))?.elements.reason.focus();
}

function assignToMe() {
  const form = one("[data-queue]") ? openBulk("assign") : one("[data-assign]");
  if (!form) return;
  form.elements.value.value = document.body.dataset.me;
  form.requestSubmit();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => currentRow()?.querySelector("[name=selected]")?.click(),
  "*": () => select(boxes(), true),
  a: decide,
  c: comment,
  i: assignToMe,
  n: () => one("[rel=next]")?.click(),
  p: () => one("[rel=prev]")?.click(),
  u: () => one("[data-back]")?.click(),
  "/": () => one("[type=search]")?.select(),
  "?": () => one("#keys")?.showModal(),
};

let previousKey = "";
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && isTyping) {
    event.preventDefault();
    return target.form?.requestSubmit();
  }
  if (key === "Escape") return isTyping ? target.blur() : select(boxes(), false);
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const goTo = previousKey === "g" && all("[data-go]").find((link) => link.dataset.go === key);
  previousKey = key;
  if (!goTo && !KEYS[key]) return;
  event.preventDefault();
  goTo ? goTo.click() : KEYS[key]();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-keys]")) one("#keys").showModal();
  if (target.matches("[data-menu]")) target.ariaExpanded = String(target.ariaExpanded !== "true");
  for (const menu of all(".menu[open]")) if (!menu.firstElementChild.contains(target)) menu.open = false;
  if (target.closest("a, input, button") || getSelection().toString()) return;
  const cell = target.closest(".pick");
  (cell ? cell.querySelector("input") : target.closest("[data-row]")?.querySelector(".subject"))?.click();
});

// Arrowing through a closed list changes it at each step, so from the keyboard a filter waits for Enter.
let usesPointer = false;
document.addEventListener("pointerdown", () => (usesPointer = true));
document.addEventListener("keydown", ({ key, target }) => {
  usesPointer = false;
  if (key === "Enter" && target.matches("[data-filters] select")) target.form.requestSubmit();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) select(boxes(), target.checked);
  if (target.matches("[name=selected]")) countSelection();
  if (target.matches("[data-instead]")) askForSubfolder();
  if (target.matches("[data-most-mb]")) checkSizes(target);
  else if (target.matches("[type=file]")) showChosenFiles(target.form);
  if (target.matches("[name=suggestion]") && target.form.elements.value) target.form.elements.value.value = "";
  if (target.matches("[data-filters] :is(select, [type=checkbox])") && usesPointer) target.form.requestSubmit();
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".action [name=value]")) return;
  for (const suggestion of target.form.querySelectorAll("[name=suggestion]")) suggestion.checked = false;
});

for (const type of ["dragenter", "dragleave", "drop"]) {
  document.addEventListener(type, ({ target }) => target.closest?.(".zone")?.classList.toggle("over", type === "dragenter"));
}

// Keeps empty filters out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("[data-filters]")) for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// A double click must not send a decision or an upload twice.
document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  if (event.target.dataset.sent) event.preventDefault();
  event.target.dataset.sent = "yes";
});

document.addEventListener("DOMContentLoaded", () => {
  showLocalTimes();
  rememberQueue();
});

window.addEventListener("pageshow", () => {
  for (const form of all("[data-sent]")) delete form.dataset.sent;
  askForSubfolder();
  countSelection();
});
