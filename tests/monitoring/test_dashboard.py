import json
import re
import subprocess
import warnings
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from tests.access.bearer import start_turn
from tests.monitoring.scraping import Scrape, eventually, fetch
from tests.monitoring.traffic import drive

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # The SDK's own.
    from monitoring import dashboard

ROOT = Path(__file__).parents[2]
RULES = ROOT / "monitoring/prometheus"
USAGE = {"usage": {"input_tokens": 10, "cost": 0.25}}
QUERIES = [
    (panel["title"], target["expr"].replace("$__rate_interval", "5m"))
    for panel in json.loads(dashboard.OUTPUT.read_text())["panels"]
    for target in panel.get("targets", ())
]


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_committed_dashboard_is_current():
    assert dashboard.OUTPUT.read_text() == dashboard.render(), "run monitoring/dashboard.py"


def test_panels_and_alerts_name_only_real_metrics(server):
    real = {sample.name for family in Scrape(server).families for sample in family.samples}
    text = dashboard.OUTPUT.read_text() + (RULES / "alerts.yaml").read_text()
    assert set(re.findall(r"turnwire_\w+", text)) <= real


def test_compose_mounts_what_exists_and_publishes_on_loopback_alone():
    for service in yaml.safe_load((ROOT / "compose.yaml").read_text())["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        sources = [volume.partition(":")[0] for volume in service["volumes"]]
        assert all((ROOT / source).is_dir() for source in sources if source.startswith("."))


@pytest.mark.programs
@pytest.mark.parametrize("command", ["test rules alerts_test.yaml", "check config prometheus.yaml"])
def test_promtool_passes(command):
    subprocess.run(["promtool", *command.split()], cwd=RULES, check=True)


@pytest.mark.programs
def test_the_metrics_follow_prometheus_conventions(server):
    subprocess.run(["promtool", "check", "metrics"], input=Scrape(server).text.encode(), check=True)


@pytest.fixture
def prometheus(server, tmp_path):
    """Gives a function that runs a query. The config is the shipped one, made faster."""
    config = yaml.safe_load((RULES / "prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(RULES / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [server.metrics_address]}]
    (tmp_path / "prometheus.yaml").write_text(yaml.safe_dump(config))
    log = tmp_path / "prometheus.log"
    flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb"]
    command = ["prometheus", *flags, "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as out, subprocess.Popen(command, cwd=tmp_path, stderr=out) as process:
        try:
            eventually(lambda: "Server is ready" in log.read_text())
            address = re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", log.read_text())[1]

            def query(text):
                url = f"http://{address}/api/v1/query?{urlencode({'query': text})}"
                return json.loads(fetch(url))["data"]["result"]

            yield query
        finally:
            process.kill()


@pytest.mark.programs
def test_every_panel_has_data_and_queue_age_matches_the_api(operator, prometheus):
    def value(series):
        return float(series["value"][1])

    early = start_turn(operator, operator, "shop/early")
    # A rate needs a sample from before the traffic.
    operator.call("Record", turn_token=early.turn_token, output={"first": 1, "items": [USAGE]})
    eventually(lambda: prometheus("turnwire_agent_tokens_total > 0"))
    ending = {"state": "TURN_STATE_FAILED", "output": {"first": 2, "items": [USAGE]}}
    operator.call("EndTurn", turn_token=early.turn_token, **ending)
    drive(operator)
    eventually(lambda: prometheus("turnwire_refusals_total > 0"))
    eventually(lambda: prometheus('turnwire_queue_oldest_age_seconds{state="queued"} > 3'))
    empty = [
        title
        for title, query in QUERIES
        if not any(value(series) >= 0 for series in prometheus(query))  # NaN is no data.
    ]
    assert empty == []
    for title in ("Dead letters", "Wakes avoided", "Confirmations waiting", "Held mail"):
        query = next(query for name, query in QUERIES if name == title)
        assert any(map(value, prometheus(query))), title

    def age_in_api():
        return operator.call("GetSession", name="shop/stuck").session.oldest_age.ToNanoseconds()

    # Any scrape that began after the first reading lies between the two.
    before, since = age_in_api(), prometheus("vector(time())")[0]["value"][1]
    eventually(lambda: prometheus(f"timestamp(up) > {since}"))
    by_lane = {
        s["metric"]["lane"]: value(s) for s in prometheus(dict(QUERIES)["Queue age by lane"])
    }
    assert before <= by_lane.pop("work") * 1e9 <= age_in_api()
    assert by_lane == {"response": 0, "ambient": 0}
    alerts = eventually(
        lambda: len(found := prometheus('ALERTS{alertstate="firing"}')) >= 2 and found
    )
    names = {alert["metric"]["alertname"] for alert in alerts}
    assert names == {"TurnwireDeadLetters", "TurnwireSessionStopped"}
    [absent] = eventually(lambda: prometheus('ALERTS{alertname="TurnwireAgentHasNoWorker"}'))
    assert (absent["metric"]["agent"], absent["metric"]["alertstate"]) == ("absent", "pending")

    page = (ROOT / "docs/monitoring.md").read_text()
    waited, unserved = page.split("```promql\n")[1].split("```")[0].splitlines()
    assert [s["metric"]["lane"] for s in prometheus(waited) if value(s)] == ["work"]
    assert "absent" in [s["metric"]["agent"] for s in prometheus(unserved)]
