"""The ready agents: those that `--sut` knows by name, on any bench."""

from dataclasses import dataclass

from codegenie.benches.config import GatewayConfig, SutConfig, snapshot
from codegenie.core.tree import Tree
from codegenie.sandbox.assets import SHIPPED

_LAUNCHER = SHIPPED / "images" / "agents" / "launcher"


@dataclass(frozen=True)
class ReadyAgent:
    """An agent that codegenie installs and starts. `ImageSpec.agent` adds its layer to an image."""

    name: str
    version: str

    def files(self) -> Tree:
        """Return the SUT's files, which start the agent."""
        return {f"launcher/{path}": entry for path, entry in snapshot(_LAUNCHER).items()}

    def config(self, model: str) -> SutConfig:
        """Return how to start the agent so that it calls this model, and no other."""
        return SutConfig(command=("launcher", self.name, model), gateway=GatewayConfig(models=(model,)))


_AGENTS = (
    ReadyAgent("aider", "0.86.2"),
    ReadyAgent("claude-code", "0.2.205"),
    ReadyAgent("codex", "0.169.0"),
    ReadyAgent("mini-swe-agent", "2.4.6"),
)
READY_AGENTS = {agent.name: agent for agent in _AGENTS}
