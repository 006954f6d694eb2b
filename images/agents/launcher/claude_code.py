"""Claude Code, in its non-interactive mode."""

from .job import PACKAGES, Job, Start

PROGRAM = PACKAGES / "claude_agent_sdk/_bundled/claude"
# Claude Code picks a model by its role, for side calls and subagents.
MODEL_VARIABLES = (
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("HAIKU", "SONNET", "OPUS", "FABLE")),
    "CLAUDE_CODE_SUBAGENT_MODEL",
)
SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
)


def prepare(job: Job) -> Start:
    """Return how to start Claude Code."""
    env = job.agent_env() | dict.fromkeys(MODEL_VARIABLES, job.model) | dict.fromkeys(SWITCHES, "1")
    env["SHELL"] = job.require("bash")
    env["CLAUDE_ENV_FILE"] = str(job.write_bash_start())
    env["CLAUDE_CODE_TMPDIR"] = env["TMPDIR"]
    env["CLAUDE_CODE_MAX_RETRIES"] = "4"  # an outage should end the case in seconds
    command = [str(PROGRAM), "--print", f"--model={job.model}", "--no-session-persistence"]
    command.append("--dangerously-skip-permissions")  # the container is what confines it
    command.append("--disallowedTools=WebSearch,WebFetch")
    return Start(command, env)
