"""`python -m benchmarks.capture` makes the README's pictures. It needs ffmpeg."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.browser import ROOT, go, launch, serve, settle

FRAMES, SECONDS = 60, 7.5
PALETTE = "split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none"


def capture() -> None:
    """Screenshots are slower than the player, so each frame is scrubbed to."""
    with tempfile.TemporaryDirectory() as folder, launch() as browser, serve() as (address, _):
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(f"{address}/train")
        page.get_by_role("button", name="Classic run").click(timeout=90_000)
        settle(page)
        page.get_by_text("Method", exact=True).hover()
        page.wait_for_timeout(3000)
        for number, share in enumerate([*np.linspace(0, 1, FRAMES), *[1] * 10]):
            page.get_by_label("Position").fill(f"{share:.3g}")
            page.wait_for_timeout(700)
            page.screenshot(path=Path(folder, f"{number}.png"))
        frames = ["-framerate", str(FRAMES / SECONDS), "-i", f"{folder}/%d.png"]
        out = ROOT / "docs" / "player.gif"
        subprocess.run(["ffmpeg", "-y", "-v", "error", *frames, "-vf", PALETTE, out], check=True)


def stills() -> None:
    with launch() as browser, serve() as (address, _):
        for sample, name in (("restaurants", "Check"), ("sales", "Predict")):
            page = browser.new_page(viewport={"width": 1280, "height": 660})
            page.goto(f"{address}/?sample={sample}")
            page.wait_for_selector(".js-plotly-plot", timeout=90_000)
            go(page, name)
            page.wait_for_timeout(6000)
            page.screenshot(path=ROOT / "docs" / f"{name.lower()}.png")


if __name__ == "__main__":
    stills()
    capture()
