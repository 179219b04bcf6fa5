"""The router: what every page shares."""

from pathlib import Path

import streamlit as st

from linreg import InputError
from linreg.figures import assets
from parts import filtering, keeping, state
from parts.widgets import markdown, show_error

HERE = Path(__file__).parent

st.set_page_config("linreg", "📈", layout="wide")
page = st.navigation(
    [
        st.Page(HERE / "data.py", title="Data", default=True),
        st.Page(HERE / "train.py", title="Train"),
        st.Page(HERE / "compare.py", title="Compare"),
        st.Page(HERE / "check.py", title="Check"),
        st.Page(HERE / "predict.py", title="Predict"),
        st.Page(HERE / "examples.py", title="Examples"),
    ],
    position="top",
)
st.html(f"<style>{(HERE / 'parts' / 'page.css').read_text('utf-8')}{assets.styles()}</style>")
st.html(
    f"<script>{(HERE / 'parts' / 'page.js').read_text('utf-8')}</script>",
    unsafe_allow_javascript=True,
)
session = state.session()
session.desk.record()
keeping.keep(session)
with st.sidebar:
    keeping.undo_and_redo(session)
    keeping.watch_the_disk()

# The container is always there, so that a message does not move the player and make it start anew.
with st.container(key="messages"):
    show_error(None)
    if notices := session.desk.notices:
        st.info(markdown(" ".join(notices)))
        notices.clear()
    if not (session.opened and page.url_path == "predict"):  # A saved model names its own filter.
        filtering.banner(session.desk)
    if session.visiting:
        with st.container(horizontal=True, vertical_alignment="center", border=True, wrap=False):
            st.markdown(session.visiting.story, width="stretch")
            st.button(
                "Back to my work",
                on_click=session.come_back,
                help=markdown(session.own.origin.name),
            )

try:
    page.run()
except InputError as error:
    st.error(markdown(str(error)))
except MemoryError:
    st.error("There is not enough memory. Use fewer rows or inputs.")
finally:
    edited = session.desk.record()  # Editable tables make their changes as the page runs.
    session.keep()
if edited:
    st.rerun()
