# /// script
# requires-python = "==3.14.*"
# dependencies = ["glum>=3.4", "pyarrow>=22"]
# ///
"""A Parquet file in, and glum's fit and best time out, as JSON. It needs an older Python."""

import json
import sys
import time

import pandas as pd
from glum import GeneralizedLinearRegressor

X = pd.read_parquet(sys.argv[1])
y, seconds = X.pop("y"), []
for _ in range(6):
    started = time.perf_counter()
    peer = GeneralizedLinearRegressor(family="normal", alpha=0, drop_first=True).fit(X, y)
    seconds.append(time.perf_counter() - started)
json.dump({"parameters": [peer.intercept_, *peer.coef_], "seconds": min(seconds)}, sys.stdout)
