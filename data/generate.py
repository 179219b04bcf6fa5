"""Writes the sample tables: `python data/generate.py`. The real ones come from statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd

# The moments of the machine learning course's table, dividing by 97. Batch descent depends on
# these alone, so the stand-in gives the course's run digit for digit.
MEAN_X, MEAN_Y = 8.1598, 5.83913505154639
VARIANCE_X, VARIANCE_Y, COVARIANCE = 14.821606782061854, 30.049969604713656, 17.68267555194846


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def cities() -> pd.DataFrame:
    random = np.random.default_rng(11)
    shares = (np.arange(97) + random.uniform(0.2, 0.8, 97)) / 97
    skewed = np.minimum((-np.log1p(-shares)) ** 1.3, 5.4 + shares - random.uniform(0, 0.6, 97))
    x = standardise(random.permutation(skewed))
    noise = standardise(random.normal(size=97))
    noise = standardise(noise - x * np.mean(x * noise))
    explained = COVARIANCE / np.sqrt(VARIANCE_X)
    profit = MEAN_Y + explained * x + np.sqrt(VARIANCE_Y - explained**2) * noise
    population = MEAN_X + np.sqrt(VARIANCE_X) * x
    return pd.DataFrame({"population (10,000s)": population, "profit ($10,000s)": profit}).round(8)


def restaurants() -> pd.DataFrame:
    random, rows = np.random.default_rng(5), 320
    population = (random.gamma(4, 22_000, rows) + 25_000).round(-2)
    seats = np.clip(35 + population / 4_000 + random.normal(0, 16, rows), 16, None).round()
    rivals = random.poisson(2 + population / 50_000)
    adverts = (random.uniform(2_000, 30_000, rows)).round(-2)
    site = random.choice(["High street", "Mall", "Roadside"], rows, p=[0.45, 0.3, 0.25])
    bonus = pd.Series(site).map({"High street": 0, "Mall": 14_000, "Roadside": -9_000})
    profit = -12_000 + 0.42 * population + 300 * seats - 2_400 * rivals + 0.8 * adverts + bonus
    profit = (profit + random.normal(0, 11_000, rows)).round(-1)

    def dollars(amounts: np.ndarray) -> list[str]:
        return [f"{'-' * int(amount < 0)}${abs(amount):,.0f}" for amount in amounts]

    return pd.DataFrame(
        {
            "restaurant id": [f"R{number:03}" for number in range(1, rows + 1)],
            "city population": population.astype(int),
            "seats": seats.astype(int),
            "rivals nearby": rivals,
            "advertising": dollars(adverts),
            "site": site,
            "yearly profit": dollars(profit.to_numpy()),
        }
    )


def mistyped() -> pd.DataFrame:
    random = np.random.default_rng(3)
    seats = random.integers(20, 120, 40)
    sales = (400 + 30 * seats + random.normal(0, 220, 40)).round()
    sales[np.argsort(seats)[3]] *= 10
    return pd.DataFrame({"seats": seats, "daily sales": sales.astype(int)})


def prices() -> pd.DataFrame:
    random = np.random.default_rng(8)
    price = np.sort(random.uniform(6, 24, 24)).round(2)
    profit = 900 - 7 * (price - 16) ** 2 + random.normal(0, 55, 24)
    return pd.DataFrame({"menu price": price, "daily profit": profit.round().astype(int)})


def reviews() -> pd.DataFrame:
    random = np.random.default_rng(2)
    names = ["food", "service", "waiting time", "decor", "music", "parking", "lighting", "menu"]
    names += ["portions", "wine list", "seating", "view"]
    scores = np.clip(random.normal(5.5, 1.6, (60, 12)) + random.normal(0, 0.8, (60, 1)), 1, 10)
    table = pd.DataFrame(scores, columns=names).round(1)
    rating = 30 + 4.5 * table["food"] + 2.5 * table["service"] - 2 * table["waiting time"]
    return table.assign(rating=(rating + random.normal(0, 6, 60)).round().astype(int))


def sales() -> pd.DataFrame:
    """Six years, and a seventh with only the planned price and advertising."""
    random, known = np.random.default_rng(4), 72
    months = pd.period_range("2021-01", periods=known + 12, freq="M")
    season = np.array([-22, -18, -6, 0, 7, 12, 17, 15, 1, -5, -9, 21])[months.month - 1] / 100
    offers = np.where(random.random(len(months)) < 0.25, random.choice([1, 1.5, 2], len(months)), 0)
    price = 12 + 0.5 * (months.year.to_numpy() - 2021) - offers
    adverts = random.choice([2_000, 3_000, 4_000, 6_000], len(months))
    level = 9.6 + 0.009 * np.arange(len(months)) + random.normal(0, 0.012, len(months)).cumsum()
    pull = -0.07 * (price - 12) + adverts / 50_000 + random.normal(0, 0.02, len(months))
    meals = np.exp(level + season + pull).round()
    return pd.DataFrame(
        {
            "month": months.astype(str),
            "menu price": [f"${each:.2f}" for each in price],
            "advertising": [f"${each:,}" for each in adverts],
            "meals sold": pd.Series(meals[:known], dtype="Int64").reindex(range(len(months))),
        }
    )


def engel() -> pd.DataFrame:
    from statsmodels.datasets import engel

    names = {"income": "income (francs)", "foodexp": "food spending (francs)"}
    return engel.load_pandas().data.rename(columns=names).round(2)


def co2() -> pd.DataFrame:
    from statsmodels.datasets import co2

    weekly = co2.load_pandas().data.dropna()
    return pd.DataFrame({"week": weekly.index.date, "CO2 (ppm)": weekly["co2"].to_numpy()})


if __name__ == "__main__":
    for make in (cities, restaurants, mistyped, prices, reviews, sales, engel, co2):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make().to_csv(path, index=False, lineterminator="\n")
