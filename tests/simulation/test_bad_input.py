"""Addresses, ids, page tokens and config files: any text is understood, or refused by name."""

import dataclasses
import json
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.simulation.requests import ODD_TEXTS
from tests.simulation.story import BODY, story
from turnwire_actors.kernel.address import parse_id, resolve
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb
from turnwire_services.errors import StartupError
from turnwire_services.settings import Link, ServerTable, load_settings

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
texts = st.sampled_from(ODD_TEXTS) | st.text("pqam019:/@.-_ \n\u0663", max_size=12)


@seeded
@given(texts)
def test_an_address_is_refused_harmlessly_or_reads_back_as_itself(text):
    try:
        address = resolve(text, "home", "to")
    except Refusal as refusal:
        assert (refusal.reason, refusal.metadata) == (pb.REASON_INVALID_ARGUMENT, {"field": "to"})
        assert refusal.message.isprintable() and len(refusal.message) < 3000
    else:
        assert address.full in (text, f"home/{text}")
        assert resolve(address.full, "other") == address


@seeded
@given(texts | st.builds("{}:m{}".format, texts, st.integers()))
def test_an_id_has_one_spelling(text):
    project, sort, number = parse_id(text)
    assert (project, sort, number) == ("", "", 0) or f"{project}:{sort}{number}" == text


@settings(seeded, max_examples=30)
@given(st.lists(texts, max_size=5), st.integers(0, 4))
def test_a_page_token_is_refused_or_gives_a_tail_of_the_listing(tokens, size):
    with story() as s:
        mail = {"to": "p/a", "kind": pb.KIND_INFORMATIONAL, "body": BODY}
        ids = [s.call("Send", **mail).message.id for _ in range(5)]

        def listing(token):
            page = s.call("Peek", session="p/a", page_token=token, page_size=size)
            if isinstance(page, Refusal):
                assert page.metadata == {"field": "page_token"}
                return []
            rest = listing(page.next_page_token) if page.next_page_token else []
            return [message.id for message in page.messages] + rest

        assert listing("") == ids
        for found in map(listing, tokens):
            assert found == ids[len(ids) - len(found) :]


_KEYS = {
    "server": list(ServerTable.model_fields),
    "limits": [field.name for field in dataclasses.fields(Limits)],
    "links.far": list(Link.model_fields),
    "agents.a": ["command"],
    "other": ["key"],
}
_VALUES = st.one_of(
    st.sampled_from(("true", "nan", "inf", "-0.0", "1e400", "[]", "{}", "[1]", "1979-05-27")),
    st.integers().map(str),
    (texts | st.sampled_from(("~", "~nobody-at-all/x", ":1", "[::1]:0", "h:99999"))).map(
        json.dumps
    ),
)
_SETTINGS = st.sampled_from([f"{table}.{key}" for table, keys in _KEYS.items() for key in keys])
_FILES = st.dictionaries(_SETTINGS, _VALUES, max_size=2).map(
    lambda values: "\n".join(f"{key} = {value}" for key, value in values.items()).encode()
)


@settings(seeded, max_examples=2 * settings().max_examples)
@given(_FILES | st.binary(max_size=30))
@example(b'server.data = "~nobody-at-all/x"')
@example(b"limits.attempts = " + b"9" * 5000)
@example(b"a = " + b"[" * 5000)
def test_a_config_file_loads_or_says_what_is_wrong(content):
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder) / "turnwire.toml").write_bytes(content)
        try:
            loaded = load_settings(config)
        except StartupError as error:
            assert str(error).strip()
        else:
            assert all(0 < value < float("inf") for value in dataclasses.astuple(loaded.limits))
