"""`python -m benchmarks [SECTION ...]` prints the figures of docs/performance.md, as Markdown."""

import sys
from dataclasses import astuple

from benchmarks import (
    accuracy,
    business,
    criteria,
    dashboard,
    exploring,
    features,
    fits,
    forecasts,
    formats,
    scale,
    search,
    trust,
)

SECTIONS = {
    section.__name__: section
    for section in (
        *(fits.exact, fits.descents, fits.files, fits.checks, criteria.criteria),
        *(dashboard.player, dashboard.big, dashboard.users, exploring.exploring),
        features.features,
        *(scale.long, scale.wide, scale.crossing, accuracy.accuracy, trust.trust, search.search),
        *(forecasts.forecasts, business.categories),
        formats.formats,
    )
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The sections are {', '.join(SECTIONS)}.")
print("| Work | linreg | Peer | Ratio | Target |\n|---|---|---|---|---|")
for name in sys.argv[1:] or SECTIONS:
    for result in SECTIONS[name]():
        print("|", " | ".join(astuple(result)), "|", flush=True)
