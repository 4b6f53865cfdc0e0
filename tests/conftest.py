"""`--expected-skips`, with which a test cannot drop out of CI unnoticed."""

import re
import signal

import pytest

# A shell's background job ignores Ctrl-C, and so would the processes to which the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--expected-skips", metavar="REGEX", default="", help="Fail each skip whose reason does not match."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return fail_unexpected_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return fail_unexpected_skip((yield), collector.config)


def fail_unexpected_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not re.search(config.getoption("expected_skips"), reason):
            report.outcome, report.longrepr = "failed", f"An unexpected skip. {reason}"
    return report
