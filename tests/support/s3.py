"""moto's S3 server, as a process of its own on loopback."""

import itertools
import os
import subprocess
import sys

import httpx

from tests.support.ports import free_port, is_listening
from tests.support.waiting import wait_for


class S3Server:
    def __init__(self):
        self._port = free_port()
        self._names = (f"bucket-{number}" for number in itertools.count())
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._port}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_REGION": "us-east-1",
            # Neither the tester's own files nor the machine's role may be used.
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://127.0.0.1:{self._port}",
            "AWS_METADATA_ENDPOINT": f"http://127.0.0.1:{self._port}",
        }

    def __enter__(self):
        command = [sys.executable, "-m", "moto.server", "--host=127.0.0.1", f"--port={self._port}"]
        paths_only = os.environ | {"S3_IGNORE_SUBDOMAIN_BUCKETNAME": "true"}  # Under any host name.
        self._process = subprocess.Popen(
            command, env=paths_only, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_for(lambda: is_listening(self._port), "the S3 server")
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def create_bucket(self):
        """Returns a storage URL."""
        name = next(self._names)
        httpx.put(f"{self.environment['AWS_ENDPOINT_URL']}/{name}", timeout=120).raise_for_status()
        return f"s3://{name}/media"
