"""What the host asks of an agent, and the surroundings that every agent gets."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

LAYER = Path("/.codegenie/agent")
PACKAGES = LAYER / "packages"
PYTHON = LAYER / "bin/python"
# The host puts this before the gateway's variables, so that they replace none of the case's own.
GATEWAY_PREFIX = "CODEGENIE_GATEWAY_"


class CannotStart(Exception):
    """The image lacks something that the agent needs."""


@dataclass(frozen=True)
class Job:
    """One task for one agent.

    There are two sets of variables, and neither leaks into the other. The agent runs with its own.
    The commands that it runs get those of the case.
    """

    model: str
    instruction: str
    case_env: dict[str, str]
    gateway_env: dict[str, str]
    sut_folder: Path

    @classmethod
    def given(cls) -> "Job":
        """Read the job from the variables that the host has set."""
        case_env = _variables_at_start()
        gateway_env = {}
        for name in list(case_env):
            if name.startswith(GATEWAY_PREFIX):
                gateway_env[name.removeprefix(GATEWAY_PREFIX)] = case_env.pop(name)
        model = case_env.pop("SUT_MODEL")
        sut_folder = Path(case_env.pop("SUT_DIR"))
        instruction = Path(case_env["TASK_FILE"]).read_text(encoding="utf-8")
        return cls(model, instruction, case_env, gateway_env, sut_folder)

    @property
    def home(self) -> Path:
        """The folder for the agent's settings, notes and histories. It is no part of the answer."""
        return self.sut_folder / "home"

    @property
    def test_command(self) -> str | None:
        """How the project runs its tests, if that is known."""
        return self.case_env.get("TEST_COMMAND")

    @property
    def prompt(self) -> str:
        """What the agent is told. It starts with our words, as agents take a leading / or ! for a command."""
        paragraphs = ["Do this task in the current folder. There is no network, and nobody to ask."]
        paragraphs.append(self.instruction.strip())
        if self.test_command:
            paragraphs.append(
                f"The project's tests are run with $TEST_COMMAND, which is: {self.test_command}"
            )
        return "\n\n".join(paragraphs)

    @property
    def litellm_model(self) -> str:
        """The model's name for LiteLLM, whose prefix chooses the API. The upstream gets the name alone."""
        if self.model.startswith("claude"):
            return f"anthropic/{self.model}"
        return f"openai/{self.model}"

    def agent_env(self) -> dict[str, str]:
        """Return the variables that every agent starts from."""
        temporary = self.home / "tmp"
        temporary.mkdir(parents=True, exist_ok=True)
        places = {"HOME": str(self.home), "TMPDIR": str(temporary), "PATH": self.case_env["PATH"]}
        return {"LANG": "C.UTF-8", **places, **self.gateway_env}

    def python_env(self) -> dict[str, str]:
        """Return the variables of an agent that runs on the layer's Python and calls through LiteLLM."""
        return self.agent_env() | {
            "PATH": f"{LAYER}/bin:{self.case_env['PATH']}",
            "PYTHONPATH": f"{PACKAGES}:{self.sut_folder}",
            "PYTHONSAFEPATH": "1",  # no module of the project may shadow one of the agent's
            "PYTHONUTF8": "1",
            "PYTHONHASHSEED": "0",  # the order of a set reaches the prompts, which a replay compares
            "OPENBLAS_NUM_THREADS": "1",  # one for each of the machine's cores could pass the process limit
            "TOKENIZERS_PARALLELISM": "false",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # there is no network to fetch it from
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "LITELLM_MODE": "PRODUCTION",  # do not load a .env file
            "HF_HUB_OFFLINE": "1",
            "DO_NOT_TRACK": "1",
        }

    def require(self, program: str) -> str:
        """Return the path of a program of the image, or raise CannotStart."""
        path = shutil.which(program, path=self.case_env["PATH"])
        if path is None:
            raise CannotStart(f"the image has no {program}")
        return path

    def write(self, name: str, text: str) -> Path:
        """Write a file in the agent's home, and return its path."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(text))
        return path

    def write_script(self, name: str, *lines: str) -> Path:
        """Write a shell script in the agent's home, and return its path."""
        path = self.write(name, "\n".join([f"#!{self.require('sh')}", *lines, ""]))
        path.chmod(0o755)
        return path

    def write_case_shell(self) -> Path:
        """Write a script that runs its argument as a shell command, with the case's variables alone."""
        settings = [f"{name}={value}" for name, value in self.case_env.items()]
        command = shlex.join([self.require("env"), "-i", "--", *settings, self.require("sh"), "-c"])
        return self.write_script("case-shell", f'exec {command} "$1"')

    def write_bash_start(self, *more_lines: str) -> Path:
        """Write what bash reads before each command, so that it exports the case's variables alone.

        The agent's variables stay in that shell, where its own functions need them.
        """
        lines = ["export -n $(compgen -e)", "export PWD"]
        for name, value in self.case_env.items():
            if name.isascii() and name.isidentifier():
                lines.append(f"export {name}={shlex.quote(value)}")
        return self.write("case-env.bash", "\n".join([*lines, *more_lines, ""]))


@dataclass(frozen=True)
class Start:
    """How to start an agent. It reads the job's prompt from its standard input."""

    command: list[str]
    env: dict[str, str]


def _variables_at_start() -> dict[str, str]:
    """Return this process's variables as the host gave them. Python may have added a locale since."""
    variables = {}
    for setting in Path("/proc/self/environ").read_bytes().split(b"\0"):
        name, _, value = os.fsdecode(setting).partition("=")
        if name:
            variables[name] = value
    return variables
