"""The dashboard: `streamlit run app.py`.

The router is in pages/, because beside a pages/ folder a first visit to a page would skip it.
"""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Thread

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import linreg
from linreg.figures import assets

ROOT = Path(__file__).parent


async def script(request: Request) -> Response:
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(assets.script(), media_type="text/javascript", headers=forever)


def warm_up() -> None:
    """Load, or on first use compile, the inner loops before anyone waits for them."""
    import numpy as np

    from linreg import kernels

    linreg.fit(ROOT / "data" / "cities.csv", method="sgd")
    kernels.cross_products([np.zeros(1)], np.zeros(1))
    # Streamlit collects garbage after every run; this keeps it from walking the libraries.
    gc.freeze()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    Thread(target=warm_up, daemon=True).start()
    yield


app = st.App(
    ROOT / "pages" / "navigation.py",
    routes=[Route(f"/{assets.script_name()}", script)],
    lifespan=lifespan,
)
