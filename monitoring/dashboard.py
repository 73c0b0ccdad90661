"""Writes grafana/dashboards/turnwire.json. Run it after changing a panel."""

from itertools import count
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    DataSourceRef,
    TooltipDisplayMode,
)
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync

OUTPUT = Path(__file__).parent / "grafana/dashboards/turnwire.json"
SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


def rate(counter: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(turnwire_{counter}[$__rate_interval]))"


def quantile(share: float, histogram: str, by: str = "le") -> str:
    return f"histogram_quantile({share}, {rate(f'{histogram}_bucket', by)})"


def figure(title: str, description: str, unit: str, query: str) -> stat.Panel:
    panel = stat.Panel().title(title).description(description).datasource(SOURCE).unit(unit)
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    panel.color_mode(BigValueColorMode.NONE).span(4).height(4)
    return panel.with_target(prometheus.Dataquery().expr(query).ref_id("A"))


def graph(title: str, description: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """`queries` are by legend."""
    panel = timeseries.Panel().title(title).description(description).datasource(SOURCE)
    panel.legend(common.VizLegendOptions().show_legend(True))
    panel.tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    for id, (legend, query) in zip("ABCD", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().expr(query).legend_format(legend).ref_id(id))
    return panel.unit(unit).min(0).fill_opacity(10).span(8).height(8)


ROWS = {
    "Now": [
        figure(
            "Oldest queued", "The longest wait for a worker or a receiver.", units.Seconds,
            'max(turnwire_queue_oldest_age_seconds{state="queued"})',
        ),
        figure(
            "Confirmations waiting", "`turnwire pending` lists them.", units.Short,
            "sum(turnwire_confirmations_open)",
        ),
        figure("Live turns", "Waiting ones too.", units.Short, "sum(turnwire_turns_active)"),
        figure("Workers", "Attached now.", units.Short, "sum(turnwire_workers)"),
        figure(
            "Held mail", "`turnwire hold status --all` lists it.", units.Short,
            'sum(turnwire_queue_depth{state="held"})',
        ),
        figure(
            "Stopped sessions", "They acted outside a turn, and need a release.", units.Short,
            "sum(turnwire_sessions_stopped)",
        ),
    ],
    "Agents": [
        graph(
            "Failing turns", "The share of turns that failed, were lost or asked for a retry.",
            units.PercentUnit,
            {
                "{{agent}}": rate('agent_turns_total{outcome=~"failed|lost|retried"}', "agent")
                + " / " + rate('agent_turns_total{outcome!~"cancelled|handed_back"}', "agent")
            },
        ),
        graph(
            "Workers by agent", "Those that take new turns. Each node of a cluster sees them all.",
            units.Short, {"{{agent}}": "max by (agent) (turnwire_agent_workers)"},
        ),
        graph(
            "Sessions waiting for a turn", "They wait for a worker, or for room under a policy.",
            units.Short,
            {
                "{{agent}}": "sum by (agent) (turnwire_agent_sessions_due)",
                "{{agent}}, no worker": "sum by (agent) (turnwire_agent_sessions_unserved) > 0",
            },
        ),
        graph(
            "Turns by agent", "Turns that have ended.", units.OpsPerSecond,
            {"{{agent}}": rate("agent_turns_total", "agent")},
        ).span(6),
        graph(
            "Running turns", "What a policy's concurrency counts.", units.Short,
            {"{{agent}}": "sum by (agent) (turnwire_agent_turns_running)"},
        ).span(6),
        graph(
            "Turn duration", "From the grant to the end, waits included.", units.Seconds,
            {
                "{{agent}}, median": quantile(0.5, "agent_turn_seconds", "le, agent"),
                "{{agent}}, 95%": quantile(0.95, "agent_turn_seconds", "le, agent"),
            },
        ).span(12),
        graph(
            "Tokens", "In the hour before, as turns recorded them.", units.Short,
            {
                "{{agent}}, {{type}}":
                "sum by (agent, type) (increase(turnwire_agent_tokens_total[1h])) > 0"
            },
        ).span(12),
        graph(
            "Cost", "In the hour before, as turns recorded it.", "currencyUSD",
            {"{{agent}}": "sum by (agent) (increase(turnwire_agent_cost_dollars_total[1h])) > 0"},
        ).span(12),
    ],
    "Mail": [
        graph(
            "Queue age by lane", "Queued mail only: parked and held mail is meant to wait.",
            units.Seconds,
            {"{{lane}}": 'max by (lane) (turnwire_queue_oldest_age_seconds{state="queued"})'},
        ),
        graph(
            "Queue depth by lane", "Queued mail only.", units.Short,
            {"{{lane}}": 'sum by (lane) (turnwire_queue_depth{state="queued"})'},
        ),
        graph(
            "Wait for delivery, 99th percentile", "Until a message is first handed over.",
            units.Seconds, {"{{lane}}": quantile(0.99, "queue_wait_seconds", "le, lane")},
        ),
        graph(
            "Delivery states", "Messages that are waiting or in flight.", units.Short,
            {"{{state}}": "sum by (state) (turnwire_messages)"},
        ),
        graph(
            "Transitions", "Messages entering each state.", units.OpsPerSecond,
            {"{{state}}": rate("message_transitions_total", "state")},
        ),
        graph(
            "Dead letters", "New in the hour before. `turnwire dead-letters` has them.",
            units.Short,
            {
                "{{kind}}": "sum by (kind) "
                '(increase(turnwire_message_transitions_total{state="dead"}[1h]))'
            },
        ),
    ],
    "Turns": [
        graph(
            "Turns by state", "A waiting turn takes no worker's slot.", units.Short,
            {"{{state}}": "sum by (state) (turnwire_turns_active)"},
        ),
        graph(
            "Turns by outcome", "A failed turn is not tried again.", units.OpsPerSecond,
            {
                "{{outcome}}": rate("turns_total", "outcome"),
                "restarted": rate("restarts_total"),
                "asked for a retry": rate("turns_retried_total"),
                "handed back": rate("turns_handed_back_total"),
            },
        ),
        graph(
            "Wakes avoided", "Mail that parked, and results that a waiting turn took.",
            units.OpsPerSecond,
            {"wakes avoided": rate("wakes_avoided_total"), "turns": rate("turns_total")},
        ),
        graph(
            "Oldest confirmation and question", "`turnwire pending` lists them.", units.Seconds,
            {
                "confirmation": "max(turnwire_confirmation_oldest_age_seconds)",
                "question": "max(turnwire_question_oldest_age_seconds)",
            },
        ),
        graph(
            "Holds", "Holds in force by scope, and work that waits for a release.", units.Short,
            {
                "all": 'max(turnwire_holds{scope="all"})',
                "{{scope}}": 'sum by (scope) (turnwire_holds{scope!="all"})',
                "deferred work": "sum(turnwire_deferred_work)",
            },
        ),
        graph(
            "Outbox age", "The oldest parcel for another project or a link.", units.Seconds,
            {"{{destination}}": "max by (destination) (turnwire_outbox_oldest_age_seconds)"},
        ),
    ],
    "Server": [
        graph(
            "Commit time", "Every receipt and delivery waits for one.", units.Seconds,
            {"median": quantile(0.5, "commit_seconds"), "99%": quantile(0.99, "commit_seconds")},
        ),
        graph(
            "Commit size", "Messages and records in a batch. It grows with load.", units.Short,
            {"median": quantile(0.5, "commit_writes"), "99%": quantile(0.99, "commit_writes")},
        ),
        graph(
            "Memory", "Resident, for each server.", units.BytesIEC,
            {"{{instance}}": "process_resident_memory_bytes and on (instance) turnwire_build_info"},
        ),
        graph(
            "Calls", "Unary or batched.", units.RequestsPerSecond,
            {"{{method}}": rate("grpc_calls_total", "method") + " > 0"},
        ).span(12),
        graph(
            "Refusals", "By the reason that the caller was given.", units.RequestsPerSecond,
            {"{{reason}}": rate("refusals_total", "reason") + " > 0"},
        ).span(12),
    ],
}  # fmt: skip


def render() -> str:
    """In the classic schema, which file provisioning reads in every version of Grafana."""
    board = dashboard.Dashboard("Turnwire").uid("turnwire").tags(["turnwire"])
    board.refresh("10s").time("now-1h", "now").tooltip(DashboardCursorSync.CROSSHAIR)
    board.with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    ids = count(1)
    for title, panels in ROWS.items():
        board.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)))
    return JSONEncoder(sort_keys=True, indent=2).encode(board.build()) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(render())
