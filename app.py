"""The dashboard: `streamlit run app.py`.

The router is in pages/, because beside a pages/ folder a first visit to a page would skip it.
"""

import gc
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath
from threading import Thread

import numpy as np
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

import linreg
from linreg.figures import assets
from linreg.work.store import COOKIE, clear_old_work
lazy from linreg.base import compiling
lazy from linreg.solving.cross_products import cross_products, sums_by_cell

ROOT = Path(__file__).parent
BASE = PurePosixPath("/", st.get_option("server.baseUrlPath").strip("/"))

# Before it refuses an origin, Streamlit asks a web service whether that is this machine's address.
# No setting stops it.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


async def script(request: Request) -> Response:
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(assets.script(), media_type="text/javascript", headers=forever)


class CheckHost:
    """Holds HTTP requests to `server.allowedHosts`, which Streamlit applies only to WebSockets."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not is_host_allowed(Request(scope).headers.get("host")):
            advice = "This host name is not allowed. Add it to STREAMLIT_SERVER_ALLOWED_HOSTS."
            await PlainTextResponse(advice, status_code=403)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


class KnowBrowser:
    """Gives each browser a random cookie, which alone opens the work that it keeps here."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                token = Request(scope).cookies.get(COOKIE, "")
                token = token if re.fullmatch("[0-9a-f]{64}", token) else secrets.token_hex()
                lasting = f"Path={BASE}; Max-Age={400 * 86_400}"
                cookie = f"{COOKIE}={token}; {lasting}; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        # Only on the page itself: a proxy may cache a script, and its cookie with it.
        page = scope["type"] == "http" and "text/html" in Request(scope).headers.get("accept", "")
        await self.app(scope, receive, with_cookie if page else send)


def warm_up() -> None:
    """Load, or on first use compile, the inner loops before anyone waits for them."""
    compiling.compile_at_once.set(True)
    linreg.fit(ROOT / "data" / "cities.csv", method="sgd")
    cross_products([np.zeros(1)], np.zeros(1))
    sums_by_cell(np.zeros(1, np.intp), 1, np.zeros(1), [np.zeros(1)])
    # Streamlit collects garbage after every run; this keeps it from walking the libraries.
    gc.freeze()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    clear_old_work()
    Thread(target=warm_up, daemon=True).start()
    yield


app = st.App(
    ROOT / "pages" / "navigation.py",
    routes=[Route(str(BASE / assets.script_name()), script)],
    middleware=[Middleware(CheckHost), Middleware(KnowBrowser)],
    lifespan=lifespan,
)
