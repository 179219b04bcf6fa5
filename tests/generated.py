"""Tables with shapes that a straight line misses."""

import numpy as np
import pandas as pd


def charges(rows=600):
    """Smokers' charges jump by 20,000 at a BMI of 30."""
    random = np.random.default_rng(0)
    age, bmi = random.integers(18, 65, rows), random.normal(30, 6, rows).round(1)
    smoker = random.random(rows) < 0.3
    paid = 250 * age + smoker * (13_000 + 20_000 * (bmi > 30)) + random.normal(0, 1_000, rows)
    labels = np.where(smoker, "yes", "no")
    return pd.DataFrame({"age": age, "bmi": bmi, "smoker": labels, "charges": paid.round()})


def visits(rows=700):
    """A square, with busy Saturdays, a best heat, and gaps that mean something."""
    random = np.random.default_rng(0)
    day, heat = pd.date_range("2021-01-01", periods=rows), random.uniform(0, 35, rows).round(1)
    zone, gap = random.choice(["north", "south", "east"], rows), random.random(rows) < 0.08
    root = 12 + 5 * (day.day_of_week == 5) + 2 * (day.month == 12) + 3 * (zone == "south")
    root = root + np.where(gap, 6, -0.02 * (heat - 20) ** 2) + random.normal(0, 0.4, rows)
    heat = np.where(gap, np.nan, heat)
    return pd.DataFrame({"day": day, "heat": heat, "zone": zone, "visits": np.round(root**2, 1)})
