import numpy as np
import pandas as pd
import pytest

from linreg.base import compiling
from linreg.descent.settings import Settings
from linreg.fitting import train


@pytest.mark.parametrize("inputs", [2, 18])
@pytest.mark.parametrize(
    ("settings", "spec"),
    [
        ({"method": "batch", "optimizer": "momentum"}, {}),
        ({"method": "sgd"}, {}),
        ({"method": "sgd", "learning_rate": 50.0}, {}),
        ({"method": "sgd"}, {"loss": "huber"}),
        ({"method": "minibatch", "optimizer": "adam"}, {}),
        ({"method": "minibatch"}, {"penalty": "ridge", "strength": 0.1}),
    ],
)
def test_a_run_has_the_same_bits_compiled_or_not(optimum_of, monkeypatch, inputs, settings, spec):
    cells = np.random.default_rng(0).normal(size=(70, inputs + 1))
    optimum = optimum_of(pd.DataFrame(cells).add_prefix("x"), **spec)

    def path(is_compiled):
        monkeypatch.setattr(compiling.Loop, "_is_compiled", lambda self: is_compiled)
        return train(optimum, Settings(epochs=8, **settings)).points

    monkeypatch.setattr(compiling, "INTERPRETED_CELLS", np.inf)
    np.testing.assert_array_equal(path(False), path(True))
