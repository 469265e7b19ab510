// The mapping page's live preview: after each choice, the server draws the form again.
const form = document.querySelector("[data-mapping]");
let edits = 0;
let isFetching = false;
let isWanted = false;

async function drawn() {
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-mapping]");
}

function show(fresh) {
  const focused = document.activeElement;
  const isSame = (control) => control.name === focused.name && control.value === focused.value;
  fresh.querySelector("#text").open ||= form.querySelector("#text").open;
  form.replaceChildren(...fresh.children);
  if (focused.name) [...form.elements].find(isSame)?.focus({ preventScroll: true });
}

async function preview() {
  isWanted = true;
  if (isFetching) return;
  isFetching = true;
  form.setAttribute("aria-busy", "true");
  while (isWanted) {
    isWanted = false;
    const sent = edits;
    const fresh = await drawn().catch(() => null);
    // The browser can show a refusal, or the sign-in, as a page of its own.
    if (!fresh) return form.submit();
    // A reply to earlier choices would undo the later ones.
    if (sent === edits) show(fresh);
  }
  isFetching = false;
  form.removeAttribute("aria-busy");
}

form.addEventListener("input", () => edits++);
form.addEventListener("change", preview);
