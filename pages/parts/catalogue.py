"""The sample tables, and the guided examples that are built on them."""

from dataclasses import dataclass, field
from pathlib import Path

from linreg.descent.settings import Settings
from linreg.terms.spec import Spec
from linreg.work.project import Origin

DATA = Path(__file__).parents[2] / "data"

SAMPLES = {
    "cities": (
        "Profit by city size",
        "A restaurant chain wants to know which cities are worth opening in. Generated data.",
    ),
    "restaurants": (
        "320 restaurants",
        "Yearly profit from the city, the seats, the rivals and the site. Generated data.",
    ),
    "sales": (
        "Monthly sales",
        "Six years of meals sold, and next year's planned prices and advertising. Generated data.",
    ),
    "engel": (
        "Food budgets, 1857",
        "Ernst Engel's 235 Belgian households, as used by Koenker and Bassett. Public domain.",
    ),
    "co2": (
        "CO₂ at Mauna Loa",
        "Weekly, 1958 to 2001, by C. D. Keeling and T. P. Whorf. Public domain.",
    ),
    "prices": (
        "Profit by menu price",
        "Too cheap earns little, and so does too dear. Generated data.",
    ),
    "mistyped": (
        "One mistyped cell",
        "Sales by seats, with a zero too many in one row. Generated data.",
    ),
    "reviews": (
        "What makes a good review",
        "Twelve scores for each of 60 restaurants, of which three matter. Generated data.",
    ),
}


def sample_origin(name: str) -> Origin:
    return Origin(SAMPLES[name][0], DATA / f"{name}.csv", name, key=name)


MAX_RUNS = 8
CLASSIC = Settings("batch", learning_rate=0.01, epochs=1500, scale=False)
ALL_METHODS = (Settings("batch"), Settings("sgd"), Settings("minibatch"), Settings("normal"))


@dataclass(frozen=True)
class Example:
    """A sample with its settings. It runs through the same code as a user's table."""

    title: str
    text: str
    sample: str = "cities"
    settings: Settings = field(default_factory=lambda: Settings("batch"))
    spec: Spec = field(default_factory=Spec)
    race: tuple[Settings, ...] = ALL_METHODS
    page: str = "train.py"
    view: dict[str, str] = field(default_factory=dict)


EXAMPLES = {
    "classic": Example(
        "The classic run",
        "Within five steps the cost plunges from 32 to under 6. Then the path turns and crawls "
        "along the valley floor, and after 1,500 steps it is still short of the minimum.",
        settings=CLASSIC,
    ),
    "small": Example(
        "A rate too small",
        "Every step goes the right way, but hardly any distance. After 300 steps the path has "
        "covered about a quarter of the way. Clear the learning rate to see what it could do.",
        settings=Settings("batch", learning_rate=0.001, epochs=300),
    ),
    "large": Example(
        "A rate too large",
        "At 0.026 the rate is just above the stable limit of 0.0243. Each step jumps across the "
        "valley and lands higher than it began, so the line swings ever more wildly.",
        settings=Settings("batch", learning_rate=0.026, scale=False),
    ),
    "scaling": Example(
        "From ravine to bowl",
        "On the raw column the cost is a narrow ravine, and descent needs over 4,000 steps. Turn "
        "on Scale the inputs: the ravine becomes a bowl, and about 150 steps go straight down it.",
        settings=Settings("batch", scale=False),
    ),
    "noise": Example(
        "The noise of SGD",
        "All three use the same rate. One row at a time gets near the minimum first but never "
        "settles. Mini-batches of 25 jitter far less, and batch descent not at all.",
        race=tuple(
            Settings(method, learning_rate=0.05, epochs=120, batch_size=25)
            for method in ("sgd", "minibatch", "batch")
        ),
        page="compare.py",
    ),
    "outlier": Example(
        "One outlier",
        "One row has a zero too many, and squaring its error lets it drag the line down to less "
        "than half its slope. The Check page names the row and offers to leave it out.",
        sample="mistyped",
    ),
    "overfitting": Example(
        "A curve, overfitted",
        "With degree 12 the curve bends to chase the noise in 24 rows. On the Check page, the "
        "error on these rows falls with every degree, but on unseen rows it is lowest at degree 2.",
        sample="prices",
        spec=Spec(degree=12),
    ),
    "momentum": Example(
        "Momentum in the ravine",
        "Plain descent needs thousands of steps along the floor of the ravine. Momentum keeps "
        "part of each step for the next, gathers speed, and gets there in under a tenth as many.",
        race=(Settings("batch", scale=False), Settings("batch", scale=False, optimizer="momentum")),
        page="compare.py",
    ),
    "ridge": Example(
        "Ridge calms the curve",
        "The overfitted curve of degree 12 loses its wiggles under a penalty. Drag to weaker and "
        "the coefficients explode; to stronger and the curve goes flat. The best lies in between.",
        sample="prices",
        spec=Spec(degree=12, penalty="ridge"),
        view={"stage": "Strength"},
    ),
    "lasso": Example(
        "Lasso chooses inputs",
        "Only food, service and waiting time matter. Drag to stronger: the other nine "
        "coefficients go to exactly zero before any of these. The diamond's corners are why.",
        sample="reviews",
        spec=Spec(penalty="lasso"),
        view={"stage": "Strength"},
    ),
    "huber": Example(
        "Huber against the outlier",
        "The mistyped row is still there, but its error is no longer squared, and the slope is "
        "within 5% of the one without it. Under More settings, set Loss to Squared to compare.",
        sample="mistyped",
        spec=Spec(loss="huber"),
    ),
    "forecast": Example(
        "Next year's sales",
        "Trend, season and the planned prices give the next twelve months. Open “What if they "
        "change?” and raise the price in March: that month dips, and the total with it.",
        sample="sales",
        page="predict.py",
    ),
}
