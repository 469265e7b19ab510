// Keeps what a person has ticked or typed from being lost, or from landing on something else.
"use strict";

// On Back, a browser puts ticks back by position, and by then the rows may have moved. So the boxes have
// autocomplete="off", and each page in the history remembers its ticks by their values.
const ticks = () => all("[data-tick]");
const nameOf = (box) => `${box.name}=${box.value}`;

function rememberTicks() {
  history.replaceState({ ticked: ticks().filter((box) => box.checked).map(nameOf) }, "");
}

function restoreTicks(ticked) {
  for (const box of ticked ? ticks() : []) box.checked = ticked.includes(nameOf(box));
}

// A form that is sent after the sign-in has ended is not recorded. Its text waits here for the page to come back.
const TYPED = "textarea, select, input:not([type=hidden], [type=file], [type=password], [data-tick], [data-all])";
const typedIn = (form) => [...form.elements].filter((field) => field.name && field.matches(TYPED));
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const address = () => location.pathname + location.search;

// The token changes with the sign-in, and the revision with the case.
function purposeOf(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]:not([name=form_token], [name=revision])")];
  return [form.getAttribute("action"), ...hidden.map(nameOf)].join(" ");
}

function keepDraft(form) {
  const typed = typedIn(form).filter((field) => (isChoice(field) ? field.checked : field.value));
  const ticked = ticks().filter((box) => box.checked && box.form === form).map(nameOf);
  const fields = typed.map((field) => [field.name, field.value]);
  const draft = { address: address(), by: document.body.dataset.me, purpose: purposeOf(form), fields, ticked };
  sessionStorage.draft = JSON.stringify(fields.length || ticked.length ? draft : null);
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.draft ?? "null");
  if (!draft || one("[data-keeps-draft]")) return;
  delete sessionStorage.draft;
  if (one("[data-answer]") || draft.address !== address() || draft.by !== document.body.dataset.me) return;
  const form = all("form[method=post]").find((each) => purposeOf(each) === draft.purpose);
  const banner = one("#draft");
  banner.hidden = false;
  if (!form) {
    const texts = draft.fields.filter(([name]) => name !== "action").map(([, value]) => value);
    banner.textContent = `This has changed meanwhile, and what you typed was not recorded: ${texts.join(" · ")}`;
    return;
  }
  restoreTicks(draft.ticked);
  for (const field of typedIn(form)) {
    const values = draft.fields.filter(([name]) => name === field.name).map(([, value]) => value);
    if (isChoice(field)) field.checked = values.includes(field.value);
    else field.value = values[0] ?? "";
  }
  form.closest("details")?.setAttribute("open", "");
  if (form.popover) form.showPopover();
}

document.addEventListener("change", ({ target }) => target.matches("[data-tick]") && rememberTicks());

document.addEventListener("submit", ({ target }) => {
  if (target.getAttribute("method") === "post" && !one("[data-keeps-draft]")) keepDraft(target);
});

document.addEventListener("DOMContentLoaded", () => {
  restoreTicks(history.state?.ticked);
  restoreDraft();
});
