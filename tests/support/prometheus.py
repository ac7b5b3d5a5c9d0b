"""Plays recorded scrapes through the shipped rules, with promtool."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy" / "prometheus"
MINUTES_PER_SCRAPE = 5


def promtool(*arguments, stdin=""):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    done = subprocess.run(["promtool", *map(str, arguments)], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def check_firing(folder, phases, expected):
    """*phases* are (minutes, samples), from each of two servers. *expected* are the last alerts' labels."""
    series = [
        {
            "series": _selector(name, dict(labels) | {"job": "cutline", "instance": server}),
            "values": " ".join(
                str(found.get((name, labels), "_"))
                for minutes, found in phases
                for _ in range(minutes // MINUTES_PER_SCRAPE)
            ),
        }
        for name, labels in set().union(*(found for _, found in phases))
        for server in ("a", "b")
    ]
    firing = {
        "expr": 'count by (alertname, stage, content_class, policy_version) (ALERTS{alertstate="firing"})',
        "eval_time": f"{sum(minutes for minutes, _ in phases) - MINUTES_PER_SCRAPE}m",
        "exp_samples": [{"labels": _selector("", labels), "value": 1} for labels in expected],
    }
    interval = f"{MINUTES_PER_SCRAPE}m"
    case = {"interval": interval, "input_series": series, "promql_expr_test": [firing]}
    document = {"rule_files": [str(DEPLOY / "rules.yml")], "evaluation_interval": interval, "tests": [case]}
    (path := folder / "rules.test.yml").write_text(json.dumps(document))  # JSON is YAML.
    promtool("test", "rules", path)


def _selector(name, labels):
    return name + "{" + ",".join(f"{label}={json.dumps(value)}" for label, value in labels.items()) + "}"
