"""The clocks of server processes and of their database, which a test can set back."""

import sys
from pathlib import Path

HOUR = 3600
# It changes one throwaway database, whose own functions then read the step from a table.
_STEPPED = """
    CREATE TABLE public.clock_step AS SELECT interval '0' AS back;
    GRANT SELECT ON public.clock_step TO PUBLIC;
""" + "".join(
    f"""
    ALTER FUNCTION pg_catalog.{name}() RENAME TO true_{name};
    CREATE FUNCTION pg_catalog.{name}() RETURNS timestamptz LANGUAGE sql
        AS 'SELECT pg_catalog.true_{name}() - back FROM public.clock_step';
    """
    for name in ("now", "clock_timestamp")
)


class Clocks:
    """Give each server the `wrapper`."""

    def __init__(self, folder, postgres=None, url=None):
        self._file, self._postgres = folder / "clock-step", postgres
        self._file.write_text("0")
        self.wrapper = [sys.executable, Path(__file__).with_name("stepped_clock.py"), self._file]
        if postgres:
            self._url = postgres.url(url.rpartition("/")[2])
            postgres.sql(_STEPPED, self._url)

    def step_back(self):
        (fresh := self._file.with_suffix(".new")).write_text(str(HOUR))
        fresh.replace(self._file)
        if self._postgres:
            self._postgres.sql(f"UPDATE public.clock_step SET back = '{HOUR} s'", self._url)
