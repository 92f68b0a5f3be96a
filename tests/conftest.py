"""Fixtures for all tests, and the rule that CI skips nothing but live JADE."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# A run in the background inherits an ignored SIGINT, and would hand that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("ADSUM_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set ADSUM_TEST_DATA to the folder of public data")
    return Path(folder).resolve()


def _fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") and "JADE_JAR" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))
