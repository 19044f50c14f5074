"""A throw-away Slurm of one node. Its daemons get network and process namespaces of their own, so they reach
nothing but each other, and end together with every job when the first process of the namespace does."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PACKAGES = "slurmctld slurmd slurm-client munge iproute2"
COMMANDS = ("slurmctld", "slurmd", "sbatch", "munged", "mungekey", "ip", "unshare", "nsenter")
PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
FOREIGN = ("SLURM", "SBATCH", "SALLOC", "SRUN", "SQUEUE", "SCANCEL", "SINFO", "PMI", "OMPI", "RAPIDITY")

# A requeued job waits until its old credential has expired, which by default takes two minutes.
CONFIGURATION = """\
ClusterName=trial
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge,cred_expire=10
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/node.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES State=UP
"""

# The resolver gives no answer while 127.0.0.1 is the only address. The shell lasts until its input is closed.
DAEMONS = """
ip link set lo up && ip address add 127.0.0.2/8 dev lo && mungekey --create --keyfile "$PWD/key" || exit
munged --foreground --force --key-file "$PWD/key" --socket "$PWD/munge" --pid-file pid --seed-file seed >&2 &
until [ -S munge ]; do kill -0 $! && sleep 0.1 || exit; done
slurmctld -D >&2 &
slurmd -D >&2 &
echo started
read -r _
"""


def obstacle() -> str:
    """Why this machine cannot run it, or nothing."""
    if not all(shutil.which(command, path=PATH) for command in COMMANDS):
        return f"needs the Debian packages {PACKAGES}"
    attempt = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "true"]
    if os.geteuid() != 0 or subprocess.run(attempt, capture_output=True, check=False).returncode != 0:
        return "needs root, and the right to make namespaces"
    return ""


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s in vain until {what}"
        time.sleep(0.3)


@dataclass(frozen=True)
class Cluster:
    pid: int  # of a process in its network namespace
    environment: dict[str, str]

    def start(self, *command: object, folder: Path | None = None, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            ["nsenter", f"--net=/proc/{self.pid}/ns/net", *map(str, command)],
            cwd=folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *command: object, folder: Path | None = None, code: int = 0, **variables: str) -> str:
        with self.start(*command, folder=folder, **variables) as process:
            output = process.communicate()[0]
        assert process.returncode == code, f"exit code {process.returncode} from {command}:\n{output}"
        return output.strip()

    def job(self, name: str) -> dict[str, str]:
        """What scontrol shows of a job, or of one task of an array."""
        words = self.run("scontrol", "--oneliner", "show", "job", name).split()
        return {word.partition("=")[0]: word.partition("=")[2] for word in words}

    def wait_for_end(self, name: str) -> dict[str, str]:
        wait_until(lambda: self.job(name)["JobState"] in ("COMPLETED", "FAILED", "CANCELLED"), f"{name} ends")
        return self.job(name)


@contextlib.contextmanager
def cluster(variables: dict[str, str]) -> Iterator[Cluster]:
    """Jobs get `variables`, and none of those by which the caller's own job or site would steer them."""
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as home:  # a socket's path must be short
        configuration = Path(home, "slurm.conf")
        configuration.write_text(CONFIGURATION.format(host=socket.gethostname().partition(".")[0], home=home))
        # A killed step leaves a folder of PMIx behind, which in /tmp would stop the next cluster's step.
        Path(home, "mpi.conf").write_text(f"PMIxCliTmpDirBase={home}\n")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
        environment |= variables | {"PATH": PATH, "SLURM_CONF": str(configuration)}
        command = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", DAEMONS]
        with subprocess.Popen(
            command, cwd=home, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as daemons:
            assert daemons.stdout
            assert daemons.stdout.readline() == "started\n", "Slurm's daemons did not start"
            made = Cluster(daemons.pid, environment)
            wait_until(lambda: made.run("sinfo", "--noheader", "--format=%T") == "idle", "the node is idle")
            yield made
