# /// script
# requires-python = "==3.14.*"
# dependencies = ["statsforecast>=2.1"]
# ///
"""Series in, as JSON, and the peers' forecasts out. They need an older Python and pandas."""

import json
import sys
import time

import numpy as np
from statsforecast.models import AutoETS, AutoTheta

found: dict[str, list[dict[str, object]]] = {}
for history, season, periods in json.load(sys.stdin):
    for peer in (AutoETS, AutoTheta):
        started = time.perf_counter()
        own = peer(season_length=season).forecast(np.array(history, float), periods, level=[95])
        seconds = time.perf_counter() - started
        paths = [np.asarray(own[key]).tolist() for key in ("mean", "lo-95", "hi-95")]
        found.setdefault(peer.__name__, []).append({"paths": paths, "seconds": seconds})
json.dump(found, sys.stdout)
