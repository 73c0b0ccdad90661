import pytest

from tests.postgres import postgres  # noqa: F401

pytest.register_assert_rewrite("tests.compatibility.keys")
