import asyncio
import contextlib
import os
import socket
import sys
import uuid

import psutil

from tests.support.needs import lacking
from tests.support.servers import until
from tripos.runtime.settings import Settings
from tripos.sandbox.container import LABEL
from tripos.sandbox.guest import landlock
from tripos.sandbox.instance import GUEST

MEMORY_MB = 300


def settings_for(backend, **changes):
    return Settings(sandbox=backend, sandbox_memory_mb=MEMORY_MB, **changes)


def need_landlock():
    if sys.platform != "linux" or not landlock.version():
        lacking("Landlock", "use Linux 5.13 or later")


async def eventually(condition):
    return await asyncio.to_thread(until, condition)


def marker():
    return f"marked-{uuid.uuid4().hex}"


def marked(mark):
    """Living processes with that word as an argument, also those in a local engine's containers."""
    return [process for process in psutil.process_iter() if mark in command_of(process)]


def daemon(mark):
    """Code that leaves a process behind in a session of its own, for a minute at most."""
    return f"""
import os, subprocess, sys
if not os.fork():
    os.setsid()
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", "{mark}"])
    os._exit(0)
os.wait()
"""


def refusal(deed):
    """Code that prints `refused` if the deed raises OSError."""
    return f"""
import ctypes, fcntl, os, resource, signal, socket
def syscall(*arguments):
    if (result := ctypes.CDLL(None).syscall(*map(ctypes.c_long, arguments))) < 0:
        raise OSError
    return result
try:
    {deed}
except OSError:
    print("refused")
"""


def docker_api():
    import docker

    return contextlib.closing(docker.from_env().api)


def containers(worker=None):
    label = f"{LABEL}={socket.gethostname()}:{worker or os.getpid()}"
    with docker_api() as api:
        return {found["Id"] for found in api.containers(all=True, filters={"label": label})}


def supervisors():
    boot = str(GUEST / "boot.py")
    return {child for child in psutil.Process().children() if boot in command_of(child)}


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


class Instances:
    """The sandboxes that this process has started since now."""

    def __init__(self, backend):
        self.find = containers if backend == "docker" else supervisors
        self.others = self.find()

    def __call__(self):
        return self.find() - self.others

    def kill(self):
        for instance in self():
            if self.find is supervisors:
                instance.kill()
            else:
                with docker_api() as api:
                    api.kill(instance)
