import shutil

import pytest

import linreg
from parts.catalogue import DATA
from tests.browser import firefox

PAINTED = "$('[data-view={}] .stage > canvas').toDataURL()"


@pytest.fixture
def tab(require, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "no Firefox on PATH")
    with firefox.launch(program, tmp_path) as opened:
        yield opened
        assert opened.errors == []


def assert_it_plays(tab):
    """The surface needs WebGL, which a headless Firefox may lack."""
    tab.wait_for("$('.linreg-player').dataset.step && $('[data-view=contour] .main-svg') && true")
    views = tab.wait_for(
        "[...document.querySelectorAll('[data-view]')].map((each) => each.dataset.view).join()"
    )
    flat = [view for view in views.split(",") if view != "surface"]
    assert len(flat) == 3
    before = {view: tab.wait_for(PAINTED.format(view)) for view in flat}
    tab.press("[data-does=Restart]")
    tab.release()
    for view, picture in before.items():
        tab.wait_for(f"{PAINTED.format(view)} !== '{picture}'")
    step = tab.wait_for("$('.linreg-player').dataset.step")
    tab.wait_for(f"+$('.linreg-player').dataset.step > {step}")


def test_the_player_what_if_and_the_report_work_in_firefox(tab, address, tmp_path):
    model = linreg.fit(DATA / "cities.csv", method="batch", report=tmp_path / "report.html")
    (name,) = model.features

    def expected(value):
        return pytest.approx(model.predict({name: float(value)})["prediction"][0], rel=1e-4)

    tab.open(f"{address}/train")
    assert_it_plays(tab)

    tab.press("header a[href$=predict]")
    tab.release()
    tab.wait_for(
        "$('.st-key-profiles input') && $('.st-key-answer [data-testid=stMetricValue]').innerText"
    )
    tab.wait_for("!!$('[data-test-script-state=notRunning]')")
    tab.press(".linreg-profile[aria-valuenow] .area", 0.7)
    live = tab.wait_for("$('.st-key-answer .linreg-live').textContent")
    value = tab.wait_for("$('.linreg-profile').ariaValueNow")
    assert float(value) == pytest.approx(17, abs=0.3)
    assert float(live) == expected(value)
    tab.release()
    tab.wait_for(f"!$('.linreg-live') && $('.st-key-profiles input').value === '{value}'")

    tab.open((tmp_path / "report.html").as_uri())
    typical = tab.wait_for("$('#prediction').dataset.value")
    tab.press("#case [type=range]", 0.7)
    tab.release()
    tab.wait_for(f"$('#prediction').dataset.value !== '{typical}'")
    assert float(tab.wait_for("$('#prediction').dataset.value")) == expected(
        tab.wait_for("$('#case [type=number]').value")
    )
    assert_it_plays(tab)
