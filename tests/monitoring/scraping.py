import contextlib
import time
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from turnwire._loop_thread import LoopThread
from turnwire_services.server import Server
from turnwire_services.settings import load_settings

PATIENCE_SECONDS = 60


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE_SECONDS) as response:
        return response.read().decode()


def eventually(read):
    """Returns the first true value. It is for what sends no event, such as a scrape."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := read()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Scrape:
    def __init__(self, server):
        self.text = fetch(f"http://{server.metrics_address}/metrics")
        self.families = list(text_string_to_metric_families(self.text))

    def __getitem__(self, name):
        """The series that are not 0, by their labels' values."""
        samples = [s for f in self.families for s in f.samples if s.name == f"turnwire_{name}"]
        assert samples, f"there is no {name}"
        return {" ".join(s.labels.values()): s.value for s in samples if s.value}


@contextlib.contextmanager
def metered(data, **settings):
    """A server with metrics, on a thread of its own."""
    free = "127.0.0.1:0"
    settings = {"lease_seconds": 3600, "backoff_seconds": 0.001} | settings
    server = Server(load_settings(data=data, listen=free, metrics=free, **settings))
    thread = LoopThread()
    try:
        thread.run(server.start())
        yield server
    finally:
        thread.run(server.stop())
        thread.stop()
