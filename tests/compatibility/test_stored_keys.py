"""Today's server honours every record and key that the release stored. See keys/__init__.py."""

import json
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest

from tests.compatibility import release
from tests.compatibility.keys import CASES
from tests.compatibility.keys.case import LIMITS, Project, link_table, link_that_is_down
from tests.compatibility.stores import STORED, Postgresql, Sqlite
from turnwire import TurnwireError
from turnwire.testing import LocalServer

SQLITE = STORED / "keys/sqlite-0.1.0.sql"
POSTGRESQL = STORED / "keys/postgresql-0.1.0.sql"
RECEIPTS = [name for name, case in CASES.items() if "'Receipt'" in case.fault]


def on(path, *names):
    marks = [pytest.mark.programs] * (path != SQLITE)
    id = "-".join([path.stem, *(CASES[name].__name__ for name in names)])
    return pytest.param(path, *names, id=id, marks=marks)


class DataSet:
    """A copy of a stored data set, as the release left it when it was killed."""

    def __init__(self, path, store, folder):
        self.store, self._folder = store, folder
        self.facts = json.loads(path.with_suffix(".json").read_text())
        store.fill(path.read_text())
        if path == SQLITE:
            store.change("PRAGMA journal_mode = WAL")
            (folder / "data/operator.token").touch(0o600)
            (folder / "data/operator.token").write_text(self.facts["test_tokens"]["operator"])

    def check(self, name, patience=60, failing=()):
        """With `failing`, the check must raise one of those errors once the server is up."""
        case, config = CASES[name](), self._folder / "turnwire.toml"
        vars(case).update(self.facts["cases"][name])
        with ExitStack() as stack:
            far, link = None, stack.enter_context(link_that_is_down())
            if case.needs_far_server:
                far = stack.enter_context(stack.enter_context(LocalServer()).sync_client())
                far.create_session("landing/box")
                link = link_table(far.address, far.create_token("linked", link="here").secret)
            config.write_text(link)
            settings = {"config": config, "data": self._folder / "data", "store": self.store.url}
            server = stack.enter_context(LocalServer(**settings, **LIMITS | case.limits))
            project = Project(name, server.address, self.facts["test_tokens"], patience)
            stack.enter_context(project).far = far
            if failing:
                stack.enter_context(pytest.raises(failing))
            case.check(project)


@pytest.fixture
def data(path, tmp_path, request):
    store = Sqlite(tmp_path) if path == SQLITE else Postgresql(request.getfixturevalue("postgres"))
    return DataSet(path, store, tmp_path)


@pytest.mark.parametrize(
    ("path", "name"), [on(path, name) for path in (SQLITE, POSTGRESQL) for name in CASES]
)
def test_what_the_release_stored_is_honoured(data, name):
    data.check(name)


@pytest.mark.parametrize(
    ("path", "name"),
    [*(on(SQLITE, name) for name in CASES), *(on(POSTGRESQL, name) for name in RECEIPTS)],
)
@pytest.mark.programs
def test_a_key_that_is_spelled_another_way_is_noticed(data, name):
    """Respelling the data has the same effect as a server that looks for another spelling."""
    assert data.store.change(CASES[name].fault.format(project=name)) > 0
    data.check(name, patience=2, failing=(AssertionError, TurnwireError, grpc.RpcError))


@pytest.mark.parametrize("path", [on(SQLITE), on(POSTGRESQL)])
def test_every_stored_sort_and_table_has_a_case(data):
    sorts = {sort for sort, _ in data.store.blobs("sort", "data", "records")}
    faults = " ".join(case.fault for case in CASES.values())
    assert [sort for sort in sorts if f"sort = '{sort}'" not in faults] == []
    assert set(data.facts["cases"]) == set(CASES)
    for table, column in {"bodies": "body", "runs": "ends", "run_mail": "mail"}.items():
        assert data.store.blobs("key", column, table), f"{table} is empty"


@pytest.mark.programs
@pytest.mark.parametrize("path", [on(SQLITE), on(POSTGRESQL)])
def test_the_data_set_lacks_no_record_type_of_the_release(data):
    def missing():
        rows = data.store.blobs("sort", "data", "records")
        rows += data.store.blobs("'Terms'", "terms", "messages")
        program = Path(__file__).with_name("released") / "record_types.py"
        return json.loads(release.run(*release.python(), program, input=json.dumps(rows)))

    assert missing() == []
    data.store.change("DELETE FROM records WHERE sort = 'Supervision'")
    assert missing() == ["Report", "Supervision", "Timer"]
