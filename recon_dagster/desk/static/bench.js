// The running difference of the ticked items. The server works it out again, so the page works without this.
"use strict";

const DECIMALS = 10; // of each data-amount. Sums are whole numbers, since floats would show false differences.
const ticked = (side) => all(`.item [name=${side}]:checked`);
const sumOf = (side) => ticked(side).reduce((sum, box) => sum + BigInt(box.dataset.amount.replace(".", "")), 0n);

function written(amount) {
  const digits = (amount < 0n ? -amount : amount).toString().padStart(DECIMALS + 1, "0");
  const whole = BigInt(digits.slice(0, -DECIMALS)).toLocaleString("en-US");
  return `${amount < 0n ? "-" : ""}${whole}.${digits.slice(-DECIMALS).replace(/0+$/, "").padEnd(2, "0")}`;
}

function showTally() {
  const form = one("#match");
  if (!form) return;
  const sums = { ours: sumOf("ours"), theirs: sumOf("theirs") };
  sums.difference = sums.theirs - sums.ours;
  for (const output of all("[data-sum]")) output.value = written(sums[output.dataset.sum]);
  const hasTicks = ticked("ours").length + ticked("theirs").length > 0;
  one("[data-sum=difference]").className = sums.difference ? "differs" : hasTicks ? "balances" : "";
  form.querySelector("dl").hidden = false;
  form.elements.reason.required = sums.difference !== 0n;
  form.querySelector("button").disabled = !hasTicks;
}

for (const every of all("[data-tick-all]")) {
  every.hidden = false;
  every.addEventListener("change", () => {
    for (const box of all(`.item [name=${every.dataset.tickAll}]`)) box.checked = every.checked;
  });
}

document.addEventListener("change", showTally);
window.addEventListener("pageshow", showTally);

// What is ticked stays ticked through a search.
one("#find")?.addEventListener("formdata", ({ formData }) => {
  for (const side of ["ours", "theirs"]) for (const box of ticked(side)) formData.append(side, box.value);
});

for (const button of all("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}
