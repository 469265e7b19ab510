"""`python -m benchmarks [NAME…]` prints a Markdown table, and exits with 1 if a target is missed."""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import benchmarks

names = sys.argv[1:] or [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
missed = False
print("| Benchmark | Figure | Measured | Target | |\n|---|---|--:|--:|---|")
for name in names:
    measure = getattr(import_module(f"benchmarks.{name}"), "measure", None)
    with tempfile.TemporaryDirectory() as scratch:
        for figure in measure(Path(scratch)) if measure else ():
            bounds = (("≤", figure.at_most), ("≥", figure.at_least))
            target = " ".join(f"{sign} {bound:,g}" for sign, bound in bounds if bound is not None)
            verdict = ("holds" if figure.holds else "**miss**") if target else ""
            value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
            print(f"| {name} | {figure.name} | {value} {figure.unit} | {target} | {verdict} |", flush=True)
            missed |= not figure.holds
sys.exit(missed)
