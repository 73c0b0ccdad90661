"""Builds Prometheus's families of series from plain numbers."""

from collections.abc import Mapping
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from turnwire_services.engine.histogram import Histogram

Series = Mapping[tuple[str, ...], float]
Histograms = Mapping[tuple[str, ...], Histogram]


def gauge(name: str, help: str, values: float | Series, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"turnwire_{name}", help, labels=labels), values)


def counter(name: str, help: str, values: float | Series, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"turnwire_{name}", help, labels=labels), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: float | Series) -> Metric:
    for labels, value in (values if isinstance(values, Mapping) else {(): values}).items():
        family.add_metric(labels, value)
    return family


def histogram(name: str, help: str, series: Histograms, *labels: str) -> Metric:
    family = HistogramMetricFamily(f"turnwire_{name}", help, labels=labels)
    for values, one in series.items():
        bounds = [*map(floatToGoString, one.bounds), "+Inf"]
        buckets = list(zip(bounds, accumulate(one.counts), strict=True))
        family.add_metric(values, buckets, one.sum)
    return family
