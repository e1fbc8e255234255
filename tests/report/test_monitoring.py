import os
import pty
import re
import subprocess
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from tests.support import as_lines, start, tickets, wait_for


def scrape(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {
        s.name.removeprefix("onlinenb_"): s.value for family in families for s in family.samples
    }


def test_metrics_are_served_on_loopback(tmp_path):
    with start(
        "run", "--state", tmp_path, "--metrics-port", 0, stdout=subprocess.DEVNULL
    ) as process:
        url = re.search(r"http://127\.0\.0\.1:\S+", process.stderr.readline().decode())[0]
        process.stdin.write(as_lines(tickets(2000)) + b"oops\n")
        wait_for(
            lambda: scrape(url).get("remembered_events") == 2000 and scrape(url)["rejects_total"]
        )
        metrics = scrape(url)
        assert (
            metrics["events_total"],
            metrics["labels_total"],
            metrics["drift_alarms_total"],
        ) == (2000, 2000, 0)
        assert metrics["recent_accuracy"] > 0.8 > metrics["recent_log_loss"] > 0
        assert (
            min(
                metrics[name]
                for name in ("latency_seconds_count", "model_bytes", "checkpoint_age_seconds")
            )
            > 0
        )
        process.stdin.write(
            as_lines(e | {"label": "abc"[e["id"] % 3]} for e in tickets(500, 1, 2000))
        )
        wait_for(lambda: scrape(url)["drift_alarms_total"])


def read_until(terminal, pattern):
    shown = b""
    while not re.search(pattern, shown):
        shown += os.read(terminal, 1000)
    return shown


def test_a_terminal_gets_a_status_line():
    terminal, its_end = pty.openpty()
    with start("run", stderr=its_end, stdout=subprocess.DEVNULL) as process:
        os.close(its_end)
        process.stdin.write(as_lines(tickets(200)))
        assert read_until(terminal, rb"/s  200 events  accuracy \d\d\.\d% \(majority .*0 rejects")


def test_a_long_file_gets_a_progress_bar(tmp_path):
    (tmp_path / "long.jsonl").write_bytes(as_lines(e | {"id": None} for e in tickets(1000)) * 400)
    terminal, its_end = pty.openpty()
    with start(
        "replay",
        tmp_path / "long.jsonl",
        "--explain",
        1,
        "--predictions",
        os.devnull,
        stderr=its_end,
    ) as process:
        os.close(its_end)
        assert read_until(terminal, rb"\[[#-]+\] +\d+%")
        process.terminate()
