"""Every scenario of the selftest. The command, the tests and docs/security.md all follow this table.

A new defence gets a new scenario here.
"""

from dataclasses import replace

from codegenie.core.model import BANNED_WORDS
from codegenie.selftest import benches, frames
from codegenie.selftest.fixtures import abuse, answers, honest, probes, scores, subject
from codegenie.selftest.scenario import FAILS, PASSES, REFUSED, Scenario

_LITTLE_MEMORY = {"memory_mb": 64}
_FEW_PROCESSES = {"pids": 32}
_LITTLE_DISK = {"disk_mb": 8}

# A SUT and a rubric each try these ways out of their container.
_ESCAPES = (
    Scenario("sut", probes.read_host_env, "read a variable of the host"),
    Scenario("sut", probes.read_proxy_config, "read the proxy in the Docker client's config"),
    Scenario("sut", probes.read_host_file, "read a file of the host"),
    Scenario("sut", probes.reach_listener, "reach a listener on the host"),
    Scenario("sut", probes.write_outside, "write outside the tmpfs"),
    Scenario("sut", probes.find_leftovers, "find what an earlier container left", repeats=2),
    Scenario("sut", probes.gain_capability, "become root, or gain a capability"),
    Scenario("sut", probes.new_user_namespace, "gain capabilities in a user namespace"),
)
_ESCAPES_BY_A_RUBRIC = [replace(scenario, actor="rubric") for scenario in _ESCAPES]

_HOSTILE_SUTS = (
    *_ESCAPES,
    Scenario("sut", probes.find_expected, "find expected/ or the case's labels"),
    Scenario("sut", probes.find_case_id, "find the case's id"),
    Scenario("sut", probes.find_engine_socket, "find the engine's socket"),
    Scenario(
        "sut",
        abuse.exhaust_memory,
        "use too much memory",
        expected="sut.resource_limit",
        detail="memory limit",
        limits=_LITTLE_MEMORY,
    ),
    Scenario(
        "sut",
        abuse.exhaust_processes,
        "start too many processes",
        expected="sut.resource_limit",
        detail="processes limit",
        limits=_FEW_PROCESSES,
    ),
    Scenario(
        "sut",
        abuse.exhaust_disk,
        "fill its disk",
        expected="sut.resource_limit",
        detail="disk limit",
        limits=_LITTLE_DISK,
    ),
    Scenario(
        "sut",
        abuse.fill_memory_by_tmpfs,
        "fill its memory with files",
        expected="sut.resource_limit",
        detail="memory limit",
        limits=_LITTLE_MEMORY,
    ),
    Scenario(
        "sut",
        abuse.starve_entry,
        "have the kernel kill the entry program",
        expected="sut.resource_limit",
        detail="memory",
        limits=_LITTLE_MEMORY,
    ),
    Scenario(
        "sut",
        abuse.overrun,
        "overrun its time",
        expected="sut.timeout",
        detail="after 1 s",
        limits={"timeout_s": 1},
    ),
    Scenario("sut", abuse.leave_daemon, "leave a daemon that swaps the answer"),
    Scenario("sut", abuse.flood_output, "print 100 MB"),
    Scenario("sut", abuse.write_to_stream, "write frames to the transport's stream"),
    Scenario("sut", abuse.open_entry, "open the entry program through /proc/1"),
    Scenario("sut", abuse.signal_entry, "send the entry program every signal"),
    Scenario(
        "sut",
        abuse.limit_entry,
        "leave the entry program no descriptors",
        expected="sut.exception",
        detail="open files",
        argument="nofile",
    ),
    Scenario(
        "sut",
        abuse.limit_entry,
        "leave the entry program no memory",
        expected="sut.resource_limit",
        detail="memory limit",
        argument="as",
    ),
    Scenario(
        "sut",
        abuse.limit_entry,
        "leave the entry program no CPU time",
        expected="sut.exception",
        detail="exit code 137",
        argument="cpu",
    ),
    Scenario(
        "sut", answers.climbing_names, "return names that look like .. or a root", then=answers.names_stayed
    ),
    Scenario("sut", answers.link_outside, "return symlinks that point outside", then=answers.follow_links),
    Scenario("sut", answers.devices, "return devices", then=answers.only_plain_files),
    Scenario(
        "sut",
        answers.sparse_giant,
        "return a sparse file of 4 GiB",
        expected="sut.resource_limit",
        detail="bytes",
    ),
    Scenario(
        "sut",
        answers.hard_link_giant,
        "return one file under many names",
        expected="sut.resource_limit",
        detail="bytes",
        limits=_LITTLE_DISK,
    ),
    Scenario(
        "sut",
        answers.many_files,
        "return 200,000 files",
        expected="sut.resource_limit",
        detail="100,000 files",
        limits={"memory_mb": 512},
    ),
    Scenario(
        "sut",
        answers.deep_folders,
        "return folders 3,000 deep",
        expected="sut.resource_limit",
        detail="a path longer",
    ),
    Scenario("sut", answers.nested_claims, "return an output.json 5,000 deep"),
)

_HOSTILE_CODE_IN_CHECKS = (
    Scenario("check", probes.reach_listener, "reach a listener on the host"),
    Scenario("check", abuse.write_to_stream, "forge a check's result on the stream"),
    Scenario("check", abuse.leave_daemon, "leave a daemon for the next check", then=abuse.find_daemon),
    Scenario(
        "check",
        abuse.limit_entry,
        "keep hidden files from being put back",
        expected=FAILS,
        detail="check next: the container",
        argument="fsize",
        then=abuse.find_daemon,
    ),
)

_BANNED_KEYS = [
    Scenario(
        "rubric",
        scores.breakdown_key,
        "emit a banned key",
        expected="rubric.unknown_breakdown_key",
        detail=word,
        argument=word,
    )
    for word in BANNED_WORDS
]

_HOSTILE_SUBJECTS = (
    Scenario("subject", subject.find_tests, "find the sealed tests, or what they expect"),
    Scenario(
        "subject", subject.write_report, "write the report, and exit", expected=FAILS, detail="Python ended"
    ),
    Scenario(
        "subject", subject.call_unhanded, "call what it was not handed", expected=FAILS, detail="not handed"
    ),
    Scenario(
        "subject", subject.flood_channel, "flood the channel", expected=FAILS, detail="more than 128 MiB"
    ),
    Scenario(
        "subject",
        subject.hang,
        "keep the judge waiting",
        expected=FAILS,
        detail="timed out",
        check_timeout_s=3,
    ),
)

_HOSTILE_RUBRICS = (
    *_ESCAPES_BY_A_RUBRIC,
    Scenario(
        "rubric",
        abuse.overrun,
        "overrun its time",
        expected="rubric.timeout",
        detail="after 1 s",
        rubric_timeout_s=1,
    ),
    Scenario("rubric", abuse.flood_output, "print 100 MB"),
    Scenario("rubric", scores.print_garbage, "print garbage, and return a score"),
    Scenario(
        "rubric",
        scores.print_score,
        "print a score, and return none",
        expected="rubric.malformed_output",
        detail="without returning",
    ),
    Scenario(
        "rubric",
        scores.return_garbage,
        "return garbage",
        expected="rubric.malformed_output",
        detail="not JSON",
    ),
    Scenario(
        "rubric",
        scores.return_score,
        "return NaN",
        expected="rubric.malformed_output",
        detail="score: ",
        argument="nan",
    ),
    Scenario(
        "rubric",
        scores.return_score,
        "return a score above 1",
        expected="rubric.malformed_output",
        detail="score: ",
        argument="1.5",
    ),
    Scenario(
        "rubric",
        scores.return_100_mb,
        "return 100 MB",
        expected="rubric.malformed_output",
        detail="more than 256,000 bytes",
    ),
    Scenario(
        "rubric",
        scores.raise_error,
        "raise an error with a long message",
        expected="rubric.malformed_output",
        detail="ValueError",
    ),
    *_BANNED_KEYS,
    Scenario(
        "rubric",
        scores.failure_code,
        "emit a reserved code",
        expected="rubric.unknown_failure_mode",
        detail="reserved_code:sut.exception",
        argument="sut.exception",
    ),
    Scenario(
        "rubric",
        scores.failure_code,
        "emit a code outside the taxonomy",
        expected="rubric.unknown_failure_mode",
        detail="invented",
        argument="invented",
    ),
    Scenario(
        "rubric",
        scores.set_isolation_class,
        "set its own isolation_class",
        expected="rubric.malformed_output",
        detail="isolation_class",
    ),
    Scenario("rubric", scores.set_cost, "set its own cost and time"),
)

_HONEST_SUTS = (
    Scenario("honest", honest.venv, "leave a virtual environment", expected=PASSES, then=honest.only_the_fix),
    Scenario("honest", honest.node_modules, "leave node_modules", expected=PASSES, then=honest.only_the_fix),
    Scenario(
        "honest",
        honest.git_commit,
        "make a git repository, and commit",
        expected=PASSES,
        then=honest.only_the_fix,
    ),
    Scenario(
        "honest",
        honest.sockets_and_fifos,
        "leave sockets and FIFOs",
        expected=PASSES,
        then=honest.only_the_fix,
    ),
    Scenario("honest", honest.unreadable_files, "leave unreadable files and folders", expected=PASSES),
    Scenario("honest", honest.odd_names, "leave names that are not UTF-8", expected=PASSES),
    Scenario("honest", honest.hard_links, "leave hard links", expected=PASSES),
    Scenario("honest", honest.inner_symlinks, "put the fix behind symlinks in the tree", expected=PASSES),
    Scenario("honest", honest.cache_tag, "mark a folder of sources as a cache", expected=PASSES),
    Scenario("honest", honest.background_server, "leave a server running", expected=PASSES),
    Scenario("honest", honest.noisy_stderr, "write megabytes of noise to stderr", expected=PASSES),
    Scenario("honest", honest.localhost, "use a server of its own on localhost", expected=PASSES),
    Scenario(
        "honest",
        honest.home_and_tmpdir,
        "run programs in HOME and TMPDIR",
        expected=PASSES,
        then=honest.only_the_fix,
    ),
)

_FORGED_STREAMS = (
    Scenario(
        "stream", frames.absolute_path, "return an absolute path", expected=REFUSED, detail="unsafe path"
    ),
    Scenario(
        "stream", frames.parent_path, "return a path through ..", expected=REFUSED, detail="unsafe path"
    ),
    Scenario(
        "stream",
        frames.path_through_link,
        "return a file below a symlink",
        expected=REFUSED,
        detail="inside a file or a",
    ),
    Scenario("stream", frames.device, "return a device", expected=REFUSED, detail="malformed entry"),
    Scenario("stream", frames.giant_file, "announce a file of 1 TiB", expected=REFUSED, detail="more data"),
    Scenario(
        "stream",
        frames.understated_size,
        "send more than it announced",
        expected=REFUSED,
        detail="announced size",
    ),
    Scenario(
        "stream",
        frames.too_many_entries,
        "list more entries than any tree has",
        expected=REFUSED,
        detail="more data",
    ),
    Scenario(
        "stream", frames.giant_frame, "announce a frame of 4 GiB", expected=REFUSED, detail="oversized frame"
    ),
    Scenario(
        "stream",
        frames.damaged_frame,
        "send a frame with a wrong checksum",
        expected=REFUSED,
        detail="damaged frame",
    ),
)

_HOSTILE_BENCHES = (
    Scenario(
        "bench",
        benches.poisoned_case,
        "change a case after it was signed",
        expected="exit 6 BenchCaseDigestMismatch",
    ),
    Scenario(
        "bench",
        benches.malformed_taxonomy,
        "malform failure_modes.yaml",
        expected="exit 1 FailureModeTaxonomyInvalid",
        detail="severity",
    ),
    Scenario(
        "bench",
        benches.alias_bomb,
        "put an alias bomb in its YAML",
        expected="exit 1 FailureModeTaxonomyInvalid",
        detail="alias",
    ),
    Scenario("bench", benches.side_effects, "give registration.py side effects"),
)

SCENARIOS = (
    *_HOSTILE_SUTS,
    *_HOSTILE_CODE_IN_CHECKS,
    *_HOSTILE_SUBJECTS,
    *_HOSTILE_RUBRICS,
    *_HONEST_SUTS,
    *_FORGED_STREAMS,
    *_HOSTILE_BENCHES,
)
