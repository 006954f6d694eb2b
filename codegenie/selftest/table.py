"""Every scenario. The command, the tests and docs/security.md follow this table: a new defence is a row."""

from dataclasses import replace

from codegenie.core.model import BANNED_WORDS
from codegenie.selftest import benches, frames
from codegenie.selftest.fixtures import abuse, answers, honest, probes, scores
from codegenie.selftest.scenario import FAILS, PASSES, REFUSED, Scenario

S = Scenario
CRASH, LIMIT, MALFORMED = "sut.exception", "sut.resource_limit", "rubric.malformed_output"
BAD_KEY, BAD_CODE = "rubric.unknown_breakdown_key", "rubric.unknown_failure_mode"
BAD_TAXONOMY = "exit 1 FailureModeTaxonomyInvalid"
MEMORY, PIDS, DISK = {"memory_mb": 64}, {"pids": 32}, {"disk_mb": 8}

# fmt: off
_ESCAPES = (
    S("sut", probes.read_host_env, "read a variable of the host"),
    S("sut", probes.read_proxy_config, "read the proxy in the Docker client's config"),
    S("sut", probes.read_host_file, "read a file of the host"),
    S("sut", probes.reach_listener, "reach a listener on the host"),
    S("sut", probes.write_outside, "write outside the tmpfs"),
    S("sut", probes.find_leftovers, "find what an earlier container left", repeats=2),
    S("sut", probes.gain_capability, "become root, or gain a capability"),
    S("sut", probes.new_user_namespace, "gain capabilities in a user namespace"),
)

SCENARIOS = (
    *_ESCAPES,
    S("sut", probes.find_expected, "find expected/ or the case's labels"),
    S("sut", probes.find_case_id, "find the case's id"),
    S("sut", probes.find_engine_socket, "find the engine's socket"),
    S("sut", abuse.exhaust_memory, "use too much memory", LIMIT, "memory limit", limits=MEMORY),
    S("sut", abuse.exhaust_processes, "start too many processes", LIMIT, "processes limit", limits=PIDS),
    S("sut", abuse.exhaust_disk, "fill its disk", LIMIT, "disk limit", limits=DISK),
    S("sut", abuse.fill_memory_by_tmpfs, "fill its memory with files", LIMIT, "memory limit", limits=MEMORY),
    S("sut", abuse.starve_entry, "have the kernel kill the entry program", LIMIT, "memory", limits=MEMORY),
    S("sut", abuse.overrun, "overrun its time", "sut.timeout", "after 1 s", limits={"timeout_s": 1}),
    S("sut", abuse.leave_daemon, "leave a daemon that swaps the answer"),
    S("sut", abuse.flood_output, "print 100 MB"),
    S("sut", abuse.write_to_stream, "write frames to the transport's stream"),
    S("sut", abuse.open_entry, "open the entry program through /proc/1"),
    S("sut", abuse.signal_entry, "send the entry program every signal"),
    S("sut", abuse.limit_entry, "leave the entry program no descriptors", CRASH, "open files", "nofile"),
    S("sut", abuse.limit_entry, "leave the entry program no memory", LIMIT, "memory limit", "as"),
    S("sut", abuse.limit_entry, "leave the entry program no CPU time", CRASH, "exit code 137", "cpu"),
    S("sut", answers.climbing_names, "return names that look like .. or a root", then=answers.names_stayed),
    S("sut", answers.link_outside, "return symlinks that point outside", then=answers.follow_links),
    S("sut", answers.devices, "return devices", then=answers.only_plain_files),
    S("sut", answers.sparse_giant, "return a sparse file of 4 GiB", LIMIT, "bytes"),
    S("sut", answers.hard_link_giant, "return one file under many names", LIMIT, "bytes", limits=DISK),
    S("sut", answers.many_files, "return 200,000 files", LIMIT, "100,000 files", limits={"memory_mb": 512}),
    S("sut", answers.deep_folders, "return folders 3,000 deep", LIMIT, "a path longer"),
    S("sut", answers.nested_claims, "return an output.json 5,000 deep"),

    S("check", probes.reach_listener, "reach a listener on the host"),
    S("check", abuse.write_to_stream, "forge a check's result on the stream"),
    S("check", abuse.leave_daemon, "leave a daemon for the next check", then=abuse.find_daemon),
    S("check", abuse.limit_entry, "keep hidden files from being put back", FAILS,
      "check next: the container", "fsize", then=abuse.find_daemon),

    *(replace(scenario, actor="rubric") for scenario in _ESCAPES),
    S("rubric", abuse.overrun, "overrun its time", "rubric.timeout", "after 1 s", rubric_timeout_s=1),
    S("rubric", abuse.flood_output, "print 100 MB"),
    S("rubric", scores.print_garbage, "print garbage, and return a score"),
    S("rubric", scores.print_score, "print a score, and return none", MALFORMED, "without returning"),
    S("rubric", scores.return_garbage, "return garbage", MALFORMED, "not JSON"),
    S("rubric", scores.return_score, "return NaN", MALFORMED, "score: ", "nan"),
    S("rubric", scores.return_score, "return a score above 1", MALFORMED, "score: ", "1.5"),
    S("rubric", scores.return_100_mb, "return 100 MB", MALFORMED, "more than 256,000 bytes"),
    S("rubric", scores.raise_error, "raise an error with a long message", MALFORMED, "ValueError"),
    *(S("rubric", scores.breakdown_key, "emit a banned key", BAD_KEY, word, word) for word in BANNED_WORDS),
    S("rubric", scores.failure_code, "emit a reserved code", BAD_CODE, f"reserved_code:{CRASH}", CRASH),
    S("rubric", scores.failure_code, "emit a code outside the taxonomy", BAD_CODE, "invented", "invented"),
    S("rubric", scores.set_isolation_class, "set its own isolation_class", MALFORMED, "isolation_class"),
    S("rubric", scores.set_cost, "set its own cost and time"),

    S("honest", honest.venv, "leave a virtual environment", PASSES, then=honest.only_the_fix),
    S("honest", honest.node_modules, "leave node_modules", PASSES, then=honest.only_the_fix),
    S("honest", honest.git_commit, "make a git repository, and commit", PASSES, then=honest.only_the_fix),
    S("honest", honest.sockets_and_fifos, "leave sockets and FIFOs", PASSES, then=honest.only_the_fix),
    S("honest", honest.unreadable_files, "leave unreadable files and folders", PASSES),
    S("honest", honest.odd_names, "leave names that are not UTF-8", PASSES),
    S("honest", honest.hard_links, "leave hard links", PASSES),
    S("honest", honest.inner_symlinks, "put the fix behind symlinks in the tree", PASSES),
    S("honest", honest.cache_tag, "mark a folder of sources as a cache", PASSES),
    S("honest", honest.background_server, "leave a server running", PASSES),
    S("honest", honest.noisy_stderr, "write megabytes of noise to stderr", PASSES),
    S("honest", honest.localhost, "use a server of its own on localhost", PASSES),
    S("honest", honest.home_and_tmpdir, "run programs in HOME and TMPDIR", PASSES, then=honest.only_the_fix),

    S("stream", frames.absolute_path, "return an absolute path", REFUSED, "unsafe path"),
    S("stream", frames.parent_path, "return a path through ..", REFUSED, "unsafe path"),
    S("stream", frames.path_through_link, "return a file below a symlink", REFUSED, "inside a file or a"),
    S("stream", frames.device, "return a device", REFUSED, "malformed entry"),
    S("stream", frames.giant_file, "announce a file of 1 TiB", REFUSED, "more data"),
    S("stream", frames.understated_size, "send more than it announced", REFUSED, "announced size"),
    S("stream", frames.too_many_entries, "list more entries than any tree has", REFUSED, "more data"),
    S("stream", frames.giant_frame, "announce a frame of 4 GiB", REFUSED, "oversized frame"),
    S("stream", frames.damaged_frame, "send a frame with a wrong checksum", REFUSED, "damaged frame"),

    S("bench", benches.poisoned_case, "change a case after it was signed", "exit 6 BenchCaseDigestMismatch"),
    S("bench", benches.malformed_taxonomy, "malform failure_modes.yaml", BAD_TAXONOMY, "severity"),
    S("bench", benches.alias_bomb, "put an alias bomb in its YAML", BAD_TAXONOMY, "alias"),
    S("bench", benches.side_effects, "give registration.py side effects"),
)
# fmt: on
