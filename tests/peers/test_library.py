"""The record of stdlib's cases is what the peers give."""

import library
import pytest

from tests.cli.conftest import shared  # noqa: F401


@pytest.mark.parametrize("name", library.TOLERANCES)
def test_record_is_the_peers(shared, name):  # noqa: F811
    library.assert_agree(name, library.recorded(name), library.ask(name, shared))
