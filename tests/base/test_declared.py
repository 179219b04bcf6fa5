from dataclasses import dataclass

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from linreg import InputError
from linreg.base.declared import FromOne, setting
from linreg.cli import flags
from linreg.descent.settings import Settings
from linreg.terms.spec import Spec


@dataclass(frozen=True)
class More(Settings):
    warm_up: FromOne = setting(3, "Warm-up", "Epochs at a lower rate.")


def test_one_declaration_gives_the_check_the_option_and_the_saved_form():
    @click.command()
    @flags.of(More)
    def command(**given):
        click.echo(More.picked(given).changes())

    assert CliRunner().invoke(command, ["--warm-up", "5"]).output == "{'warm_up': 5}\n"
    assert More(**vars(Settings("sgd"))).warm_up == 3
    with pytest.raises(InputError, match=r"Warm-up must be a whole number from 1 up, not 0\."):
        More(warm_up=0)


def test_what_scripts_pass_becomes_plain_values():
    given = Spec(0, pd.Index([1, "b"]), np.True_, np.int8(2), log="b", exclude=np.array([4]))
    assert given == Spec("0", ("1", "b"), True, 2, log=("b",), exclude=(4,))
    assert type(given.degree) is int


@pytest.mark.parametrize("rate", [0, -1, np.nan, np.inf, "fast", [0.1]])
def test_a_rate_is_a_finite_number_above_zero(rate):
    with pytest.raises(InputError, match="must be a number above 0"):
        Settings(learning_rate=rate)
