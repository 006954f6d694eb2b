"""The ready agents: those that `--sut` knows by name, on any bench."""

from dataclasses import dataclass

from codegenie.benches.config import GatewayConfig, SutConfig, snapshot
from codegenie.core.tree import Tree
from codegenie.sandbox.assets import SHIPPED

_LAUNCHER = SHIPPED / "images" / "agents" / "launcher"
_CARRIED = "/.codegenie/agent/python"  # see images/install_agent.py
_PYTHON = (f"{_CARRIED}/lib/ld.so", "--library-path", f"{_CARRIED}/lib", f"{_CARRIED}/bin/python", "-Xutf8")
_START = "import os, sys; sys.path.append(os.environ['SUT_DIR']); from launcher.main import main; main()"


@dataclass(frozen=True)
class ReadyAgent:
    """An agent that codegenie installs and starts. `ImageSpec.agent` adds its layer to an image."""

    name: str
    version: str
    needs: str  # what an image must have
    notes: str  # how the names start of the files that it may keep at the top of a workspace
    default_model: str | None = None

    def files(self) -> Tree:
        """Return the SUT's files, which start the agent."""
        return {f"launcher/{path}": entry for path, entry in snapshot(_LAUNCHER).items()}

    def config(self, model: str) -> SutConfig:
        """Return how to start the agent so that it calls this model, and no other."""
        command = (*_PYTHON, "-I", "-S", "-c", _START, self.name)
        return SutConfig(command=command, gateway=GatewayConfig(models=(model,)))


_AGENTS = (
    ReadyAgent("aider", "0.86.2", needs="sh, env and rm", notes=".aider"),
    ReadyAgent("claude-code", "2.1.358", needs="bash and glibc 2.26 or later", notes=".claude"),
    ReadyAgent("codex", "0.169.0", needs="/bin/bash", notes=".codex"),
    # Users' commands name this one with no --model, so it keeps a default.
    ReadyAgent(
        "mini-swe-agent", "2.4.6", needs="sh and env", notes=".mini-swe-agent", default_model="gpt-6.1-terra"
    ),
)
READY_AGENTS = {agent.name: agent for agent in _AGENTS}
