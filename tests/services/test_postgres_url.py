"""A URL means what it does to libpq. Nothing here connects."""

import os

import pytest

from turnwire_services.errors import StoreError
from turnwire_services.store.postgres_url import parse_url


@pytest.fixture(autouse=True)
def no_libpq_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "hosts"),
    [
        ("postgresql://", [(None, None)]),
        ("postgresql://:5433/db\n", [(None, 5433)]),
        ("postgresql://a,b:5433?sslmode=require", [("a", None), ("b", 5433)]),
        ("postgresql://[::1]:1,[::2]/db", [("::1", 1), ("::2", None)]),
        ("postgresql://%2Frun%2Fpostgresql/db", [("/run/postgresql", None)]),
        ("postgresql:///db?host=/sockets/a:b:c", [("/sockets/a:b:c", None)]),
        ("postgresql:///db?host=::1,b&port=7", [("::1", 7), ("b", 7)]),
        ("postgresql://a:7/db?host=b", [("b", 7)]),
        ("postgresql://a?user=me@example.com", [("a", None)]),
        ("postgresql://me@corp:p@ss@a/db", [("a", None)]),
    ],
)
def test_hosts_are_found_wherever_they_are_written(url, hosts):
    assert parse_url(url).hosts == hosts


def test_the_environment_fills_the_gaps_unless_a_service_is_named(monkeypatch):
    for name, value in {"PGHOST": "a,b", "PGPORT": "1,2", "PGCONNECT_TIMEOUT": "4"}.items():
        monkeypatch.setenv(name, value)
    url = parse_url("postgresql:///db")
    assert (url.hosts, url.connect_seconds) == ([("a", 1), ("b", 2)], 4)
    assert parse_url("postgresql://c:3/db").hosts == [("c", 3)]
    assert parse_url("postgresql://?service=main").hosts == [(None, None)]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("host=a password=secret", "not postgresql://"),
        ("postgresql+asyncpg://me:secret@a/db", "not postgresql://"),
        ("postgresql://me:secret/x@a/db", "escaped"),
        ("postgresql://me:secret@a:99999/db", "a port is not a number"),
        ("postgresql://me:secret@[::1/db", "not postgresql://"),
        ("postgresql://me:secret@a,b,c/db?port=1,2", "2 ports for 3 hosts"),
        ("postgresql://me:secret@a/db?connect_timeout=5s", "whole number of seconds"),
        ("postgresql://me:secret@a/db?channel_binding=require", "channel_binding is not supported"),
        ("postgresql://me:secret@a/db?sslrootcert=system&sslmode=require", "verify-full"),
    ],
)
def test_a_refusal_gives_the_cause_and_not_the_password(url, cause):
    with pytest.raises(StoreError, match=cause) as raised:
        parse_url(url)
    assert "secret" not in str(raised.value)
