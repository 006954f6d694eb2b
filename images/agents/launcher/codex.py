"""Codex CLI, in its non-interactive mode."""

import json

from .job import PACKAGES, Job, Start

PROGRAM = PACKAGES / "codex_cli_bin/bin/codex"
# Codex would put these two on PATH. As functions, the model has them and the project does not.
HELPERS = (
    f'apply_patch() (export CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS; exec -a apply_patch {PROGRAM} "$@")',
    f'rg() {{ {PACKAGES}/codex_cli_bin/codex-path/rg "$@"; }}',
)
# Codex ignores OPENAI_BASE_URL, so the gateway is a provider of its own.
SETTINGS = """
model = {model}
review_model = {model}
model_provider = "gateway"
approval_policy = "never"
sandbox_mode = "danger-full-access"  # the container is what confines it
web_search = "disabled"
allow_login_shell = false  # the image's profile would replace PATH
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.apps = false
features.plugins = false
features.shell_snapshot = false

[model_providers.gateway]
name = "gateway"
base_url = {base_url}
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[shell_environment_policy]
inherit = "none"

[shell_environment_policy.set]
{case_variables}
"""


def prepare(job: Job) -> Start:
    """Return how to start Codex."""
    job.require("bash")
    variables = job.case_env | {"BASH_ENV": str(job.write_bash_start(*HELPERS))}
    case_variables = [f"{_toml(name)} = {_toml(value)}" for name, value in variables.items()]
    settings = SETTINGS.format(
        model=_toml(job.model),
        base_url=_toml(job.gateway_env["OPENAI_BASE_URL"]),
        case_variables="\n".join(case_variables),
    )
    job.write(".codex/config.toml", settings)
    return Start([str(PROGRAM), "exec", "--skip-git-repo-check", "--ephemeral", "-"], job.agent_env())


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
