"""A real two-node Ray cluster.

As root, the second node has a Docker engine of its own. The cluster lives in a network namespace that has
only loopback: Ray listens on every interface, and its head looks for cloud metadata services even with
usage statistics off.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from codegenie.core.store import Store
from codegenie.core.tree import Entry
from codegenie.runner.cluster import transfer
from tests.engines.second import second_engine
from tests.gateway.support import COST, agent
from tests.support import FIX, REPO, Result, ToyBench

RAY = str(Path(sys.executable).with_name("ray"))
HEAD = "127.0.0.1:6379"
LOOPBACK_UP = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
print([name for _, name in socket.if_nameindex()], flush=True)
sys.stdin.read()
"""
UPSTREAM = "from tests.gateway.support import Scripted; print(Scripted().url, flush=True); input()"


class Cluster:
    def __init__(self, scratch):
        self.processes, self._scratch = [], scratch
        holder = self._spawn(["unshare", "-rn", sys.executable, "-c", LOOPBACK_UP])
        assert holder.stdout.readline().strip() == "['lo']"
        self._inside = ["nsenter", "-t", holder.pid, "-U", "-n", "--preserve-credentials"]

    def start(self, *command, env=None, **options):
        ray = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "disabled", "RAY_TMPDIR": str(self._scratch)}
        return self._spawn([*self._inside, *command], env=os.environ | ray | (env or {}), **options)

    def add_node(self, *flags, env=None):
        flags += ("--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=100000000", "--block")
        node = self.start(RAY, "start", *flags, env=env)
        assert any("Ray runtime started" in line for line in node.stdout), node.stderr.read()
        return node

    def codegenie(self, root, *flags, env=None):
        command = (sys.executable, "-m", "codegenie", "run", "--executor", "ray", "--no-cache", "-v", *flags)
        return self.start(*command, cwd=root, env={"RAY_ADDRESS": HEAD} | (env or {}))

    def _spawn(self, command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.processes.append(
            subprocess.Popen([str(word) for word in command], text=True, **pipes, **options)
        )
        return self.processes[-1]


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for each in [parent := psutil.Process(process.pid), *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


def finish(process):
    stdout, stderr = process.communicate(timeout=600)
    return Result(process.returncode, stdout, stderr)


@pytest.fixture(scope="module")
def cluster():
    if sys.platform != "linux":
        pytest.skip("needs a network namespace")
    short = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)  # for Ray's sockets
    with short as scratch, second_engine() as engine:
        cluster = Cluster(scratch)
        try:
            cluster.add_node("--head", "--include-dashboard=false", "--disable-usage-stats")
            cluster.second = cluster.add_node(f"--address={HEAD}", env=engine and {"DOCKER_HOST": engine})
            cluster.engines = 2 if engine else 1
            yield cluster
        finally:
            for process in reversed(cluster.processes):
                if process.poll() is None:
                    kill_tree(process)


def workers(result):
    return {event["worker"] for event in result.events if event["event"] == "worker.assigned"}


def scores(result):
    return {case_id: (case["score"], case["reason"]) for case_id, case in result.cases.items()}


@pytest.mark.docker
def test_scores_equal_a_local_runs_and_the_coordinator_alone_holds_the_key(cluster, tmp_path, cli):
    bench = ToyBench(tmp_path).case("a", files={"input/big": os.urandom(5 * 2**20)}).case("b")
    set_up = {"name": "set-up", "kind": "command", "command": "git log && test -L $ENV_DIR/link"}
    bench.case("c", git=True, workdir="/src", setup="ln -s /usr $ENV_DIR/link", checks=[set_up])
    bench.case("d", checks=[{"name": "no", "kind": "command", "command": "echo why >&2; false"}]).sign()
    sut = f"{FIX}; test ! -e big || cp big copy"
    spread, local = finish(cluster.codegenie(tmp_path, "--sut-cmd", sut)), cli("run", "--sut-cmd", sut)
    assert spread.code == 0, spread.stderr
    assert (scores(spread), spread.aggregate["run_id"]) == (scores(local), local.aggregate["run_id"])
    assert spread.aggregate["artifacts"]["b/answer.json"] == local.aggregate["artifacts"]["b/answer.json"]
    assert spread.aggregate["artifacts"]["a/changes.diff"] == local.aggregate["artifacts"]["a/changes.diff"]
    assert cli("verify").code == 0
    assert (spread.aggregate["passed_count"], len(workers(spread))) == (3, 2)
    sent = [event for event in spread.events if event["event"] == "image.send"]
    assert len(sent) == 2 * (cluster.engines - 1)  # both images, to an engine that had none

    upstream = cluster.start(sys.executable, "-c", UPSTREAM, cwd=REPO).stdout.readline().strip()
    flags = ("--sut", agent(tmp_path), "--cases", "b", "--upstream", upstream)
    asked = finish(
        cluster.codegenie(tmp_path, *flags, env={"OPENAI_API_KEY": "sk-only-the-coordinator-has-it"})
    )
    assert (asked.aggregate["passed_count"], asked.aggregate["total_cost_usd"]) == (1, pytest.approx(COST))


@pytest.mark.docker
def test_a_killed_workers_cases_are_retried_and_each_counts_once(cluster, tmp_path, cli):
    bench = ToyBench(tmp_path)
    for number in range(6):
        bench.case(f"c{number}", checks=[])
    bench.sign()
    process, assigned = cluster.codegenie(tmp_path, "--sut-cmd", "sleep 2"), 0
    while assigned < 4:  # both nodes have taken two cases
        line = process.stderr.buffer.raw.readline()
        assert line
        assigned += b"worker.assigned" in line
    kill_tree(cluster.second)
    result = finish(process)
    events = [event["event"] for event in result.events]
    assert (result.code, events.count("worker.lost"), events.count("engine.retry")) == (0, 1, 2), (
        result.stderr
    )
    attempts = [attempt for case in result.aggregate["per_case"] for attempt in case["attempts"]]
    assert (result.aggregate["passed_count"], len({attempt["execution_id"] for attempt in attempts})) == (
        6,
        6,
    )
    assert [line["kind"] for line in result.lines] == ["case"] * 6 + ["aggregate"]
    assert cli("verify").code == 0


def test_ray_needs_containers(toy, cli):
    toy.case().sign()
    result = cli("run", "--sut", "noop", "--executor", "ray", "--isolation", "subprocess")
    assert (result.code, "ray with containers" in result.stderr) == (1, True)


def test_files_travel_once_and_by_content(tmp_path):
    big = replace(Entry.of(os.urandom(transfer.BATCH_BYTES + 1)), mode=0o600, written=2)
    tree = {"a": big, "again": big, "empty": Entry.of(b""), "link": Entry.of(b"a", "link")}
    packed, files = transfer.pack(tree)
    store, sent = Store(tmp_path), []

    def fetch(pieces):
        sent.append(sum(piece.length for piece in pieces))
        return transfer.read_pieces(files, pieces)

    assert transfer.receive(store, packed.sizes, fetch) == []
    assert (len(packed.pickled) < 1000, sent) == (True, [transfer.BATCH_BYTES, 2])
    arrived = transfer.unpack(packed, store)
    assert {path: entry.read() for path, entry in arrived.items()} == {p: e.read() for p, e in tree.items()}
    assert (arrived["a"].mode, arrived["a"].written, arrived["link"].kind) == (0o600, 2, "link")


def test_a_file_that_changes_on_its_way_is_noticed(tmp_path):
    entry = Entry.of(b"good")
    packed, _ = transfer.pack(entry)
    assert transfer.receive(Store(tmp_path), packed.sizes, lambda pieces: [b"evil"]) == [entry.digest]
