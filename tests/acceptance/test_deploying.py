"""The files that deploy Cutline, and the API as a generated client and a collector of traces meet it.

No container is started. Compose's commands run as plain processes, with its settings, against PostgreSQL and
moto's S3 on loopback.
"""

import importlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import av
import httpx
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from playwright.sync_api import expect

from cutline.base import tracing
from cutline.core.settings import Settings
from tests.support.api import ended
from tests.support.browser import chromium, console
from tests.support.installation import TINY
from tests.support.ports import free_port, is_listening
from tests.support.providers import KEY, KEY_VARIABLE, FakeGeneric
from tests.support.waiting import wait_for
from tests.support.web import WebServer

PROJECT = Path(__file__).parents[2]
TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on the path")
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_image_is_built_from_pinned_files_and_does_not_run_as_root():
    """It copies only files that exist and are not ignored, and has each font that the doctor asks for."""
    dockerfile = (PROJECT / "Dockerfile").read_text()
    copied = {name for line in re.findall(r"^COPY ([^-].*) \S+$", dockerfile, re.M) for name in line.split()}
    fonts = re.findall(r"fonts-noto[\w-]+", (PROJECT / "src/cutline/features/promo/checks.py").read_text())

    assert copied == set(re.findall(r"^!(.*)", (PROJECT / ".dockerignore").read_text(), re.M))
    assert all((PROJECT / name).exists() for name in copied)
    assert "--constraint constraints.txt" in dockerfile
    assert re.findall(r"^USER (.*)", dockerfile, re.M) == ["10001:10001"]
    assert set(re.findall(r"fonts-noto[\w-]+", dockerfile)) == set(fonts)


def test_systemd_accepts_the_units(tmp_path):
    """Without a warning, and they wait longer than a stopping worker does."""
    for unit in (PROJECT / "deploy/systemd").iterdir():
        text = unit.read_text()
        (tmp_path / unit.name).write_text(text.replace("/opt/cutline/bin/cutline", sys.executable))
        assert (
            int(re.search(r"TimeoutStopSec=(\d+)", text)[1])
            > Settings.model_fields["shutdown_seconds"].default
        )

    assert "cutline" not in run("systemd-analyze", "verify", *tmp_path.iterdir()).stderr


def test_composes_storage_opens_only_s3_and_sends_no_telemetry():
    """SeaweedFS's filer would give any file to anyone who can reach it."""
    options = yaml.safe_load((PROJECT / "deploy/compose.yaml").read_text())["services"]["storage"]["command"]

    assert {"-ip=127.0.0.1", "-s3.port.iceberg=0", "-s3.port.lance=0", "-master.telemetry=false"} <= set(
        options
    )
    assert [option for option in options if "bind" in option] == ["-s3.ip.bind=0.0.0.0"]


class Stack:
    """The services of compose.yaml that run Cutline's image, with each address moved to loopback."""

    def __init__(self, folder, cleanup, database_url, environment):
        self._folder, self._cleanup, self.processes = folder, cleanup, []
        shutil.copytree(PROJECT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns(".env"))
        (folder / "deploy/.env").write_text("POSTGRES_PASSWORD=one\nSTORAGE_SECRET=two\nWORKER_SLOTS=1\n")
        text = run("docker-compose", "config", cwd=folder / "deploy").stdout
        self.port = free_port()
        for theirs, ours in {
            "postgresql://cutline:one@postgres:5432/cutline": database_url,
            "http://storage:8333": environment.pop("AWS_ENDPOINT_URL"),
            "0.0.0.0": "127.0.0.1",
            "8000": str(self.port),
        }.items():
            assert theirs in text
            text = text.replace(theirs, ours)
        self.services, self._environment = yaml.safe_load(text)["services"], environment

    def _options(self, name):
        own = self.services[name]["environment"] | {
            "CUTLINE_HOME": str(self._folder / f"{len(self.processes)}")
        }
        return {"env": os.environ | self._environment | own, "cwd": self._folder / "deploy"}

    def _command(self, name, *arguments):
        entrypoint = self.services[name].get("entrypoint", ["python", "-m", "cutline"])
        return [sys.executable, *entrypoint[1:], *map(str, arguments or self.services[name]["command"])]

    def run(self, name, *arguments):
        return run(*self._command(name, *arguments), **self._options(name)).stdout

    def start(self, name):
        for _ in range(self.services[name].get("deploy", {}).get("replicas", 1)):
            log = self._cleanup.enter_context((self._folder / f"{len(self.processes)}.log").open("w"))
            process = subprocess.Popen(self._command(name), stdout=log, stderr=log, **self._options(name))
            self.processes.append(self._cleanup.enter_context(process))
            self._cleanup.callback(process.kill)

    def stop(self):
        """Returns the logs."""
        for process in self.processes:
            process.terminate()
        assert [process.wait() for process in self.processes] == [0, 0, 0]
        return "".join(path.read_text() for path in self._folder.glob("*.log"))


def generated_client(url, folder, monkeypatch):
    """What openapi-python-client makes of the API. It must understand every schema and every answer."""
    pytest.importorskip("openapi_python_client")
    (folder / "api.json").write_bytes(httpx.get(f"{url}/openapi.json", timeout=120).content)
    (folder / "generator.yaml").write_text("post_hooks: []")  # They would only reformat it.
    options = "--path api.json --config generator.yaml --meta none --output-path generated --fail-on-warning"
    run(sys.executable, "-m", "openapi_python_client", "generate", *options.split(), cwd=folder)
    monkeypatch.syspath_prepend(folder)
    return lambda name="": importlib.import_module(f"generated.{name}".rstrip("."))


def make_video(generated, url, key, photo):
    """With nothing but generated code. Returns the job and its video."""
    models = generated("models")
    headers = {"traceparent": f"00-{TRACE}-{CALLER}-01"}
    with generated().AuthenticatedClient(url, key, headers=headers, timeout=120) as client:
        file = generated("types").File(io.BytesIO(photo.read_bytes()), "sesame.jpg")
        image = generated("api.images.upload_image").sync(client=client, body=models.UploadImageBody(file))
        asked = models.PromoRequest(kind="promo", images=[models.MediaReference(id=image.id)], **TINY)
        asked.title, asked.reference = "Sesame", "sesame"
        assert asked.to_dict().keys() == {"kind", "images", "title", "reference", *TINY}
        job_id = generated("api.jobs.create_job").sync(client=client, body=asked).id
        get_job = generated("api.jobs.get_job").sync
        wait_for(lambda: get_job(job_id, client=client).finished_at, "the job to end")
        assert get_job("sesame", client=client).code == "not_found"
        video = generated("api.jobs.get_job_video").sync(job_id, client=client)
        return get_job(job_id, client=client), video.payload


def spans_sent_to(collector):
    exports = (ExportTraceServiceRequest.FromString(request.body) for request in collector.requests)
    scopes = (scope for export in exports for one in export.resource_spans for scope in one.scope_spans)
    return [span for scope in scopes for span in scope.spans]


def test_composes_services_serve_a_generated_client_and_continue_its_trace(
    tmp_path, postgres, s3_server, photos, monkeypatch
):
    """Each stage and provider call is a span under the caller's, and none holds a user's text."""
    with ExitStack() as cleanup, WebServer() as collector, FakeGeneric() as provider:
        collector.serve("/v1/traces", b"")
        environment = s3_server.environment | {
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url(),
            "CUTLINE_PRESETS": json.dumps({"tiny": {"width": 180, "height": 320, "fps": 10}}),
            "CUTLINE_PROVIDERS": json.dumps({"acme": provider.table(poll_seconds=0.05)}),
            "CUTLINE_TAGGING__ANALYSES": "[]",
            "CUTLINE_LEASE_SECONDS": "60",
            KEY_VARIABLE: KEY,
        }
        monkeypatch.delenv("CUTLINE_CONFIG", raising=False)
        stack = Stack(tmp_path, cleanup, postgres.create_database(), environment)
        stack.run("bucket")
        key = stack.run("api", "keys", "create", "admin", "--role", "admin").strip()
        stack.start("api")
        stack.start("worker")
        wait_for(lambda: is_listening(stack.port), "the API")
        run(sys.executable, *stack.services["api"]["healthcheck"]["test"][2:])

        url = f"http://127.0.0.1:{stack.port}"
        job, video = make_video(generated_client(url, tmp_path, monkeypatch), url, key, photos / "1.jpg")
        headers = {"Authorization": f"Bearer {key}", "traceparent": f"00-{TRACE}-{CALLER}-01"}
        with httpx.Client(base_url=url, headers=headers, timeout=120) as client:
            asked = {"kind": "generate", "provider": "acme", "prompt": "sesame", "metadata": {"a": "sesame"}}
            clip = ended(client, client.post("/v1/jobs", json=asked).headers["Location"])
            link = client.post(f"/v1/jobs/{job.id}/links", json={}).json()["url"]
            assert httpx.get(link, timeout=120).content == video.getvalue()
        logs = stack.stop()

    assert (job.state, clip["state"]) == ("succeeded", "succeeded")
    with av.open(video) as file:
        assert sum(1 for _ in file.decode(video=0)) == 10
    spans = {span.span_id.hex(): span for span in spans_sent_to(collector) if span.trace_id.hex() == TRACE}

    def path_to(span):
        parent = span.parent_span_id.hex()
        return (*(() if parent == CALLER else path_to(spans[parent])), span.name)

    paths = [path_to(span) for span in spans.values()]
    for kind, stages in {
        "promo": job.usage.stage_seconds.to_dict(),
        "generate": clip["usage"]["stage_seconds"],
    }.items():
        assert {("POST /v1/jobs", f"job {kind}", f"stage {name}") for name in stages} <= set(paths)
    assert sum(path[-1].startswith("provider ") for path in paths) == len(provider.requests) > 2
    sent = b"".join(request.body for request in collector.requests).lower()
    assert [text for text in ("sesame", key, KEY, link.split("/")[-2]) if text.lower().encode() in sent] == []
    assert (TRACE in logs, key in logs) == (True, False)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OTEL_SDK_DISABLED": "true"},
        {"OTEL_TRACES_EXPORTER": "none"},
        {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
    ],
)
def test_nothing_is_traced_without_a_usable_collector(monkeypatch, variables):
    """OpenTelemetry's own default address is not assumed."""
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:9" if variables else "")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    tracing.start()

    with tracing.span("anything"):
        assert tracing.traceparent() is None


def test_the_docs_page_calls_the_api_and_loads_nothing_from_another_host(embedded_api):
    """It needs no key itself."""
    with chromium() as browser, console(browser, embedded_api.url, at="/docs#/health/readiness") as page:
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()

        expect(page.locator(".live-responses-table")).to_contain_text('"storage": "ok"')
