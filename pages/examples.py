"""Guided examples, one click each."""

from itertools import islice

import streamlit as st

from parts import links, state
from parts.catalogue import EXAMPLES

st.title("Guided examples")
st.caption("Each runs on a sample. Your own table and settings are kept for when you come back.")

examples = iter(EXAMPLES.values())
while row := list(islice(examples, 3)):
    for column, example in zip(st.columns(3), row, strict=False):
        with column.container(border=True, height="stretch"):
            if st.button(example.title, type="primary", icon=":material/play_arrow:"):
                state.session().visit(example)
                links.view(state.session().desk).update(example.view)
                st.switch_page(example.page)
            st.markdown(example.text)
