"""mini-swe-agent, with its own prompts."""

from .job import PYTHON, Job, Start

COMMAND_TIMEOUT_S = 300  # its default of 30 s would cut many test suites short


def prepare(job: Job) -> Start:
    """Return how to start mini-swe-agent."""
    env = job.python_env() | {
        "CASE_SHELL": str(job.write_case_shell()),
        "MSWEA_CONFIGURED": "true",  # no first-run questions
        "MSWEA_COST_TRACKING": "ignore_errors",  # the gateway meters, and knows the price of a local model
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "4",  # an outage should end the case in seconds
    }
    command = [str(PYTHON), "-m", "launcher.run_mini_swe_agent", "--yolo", "--exit-immediately"]
    command += ["--model", job.litellm_model, "-c", "mini.yaml"]
    command += ["-c", f"environment.timeout={COMMAND_TIMEOUT_S}"]
    command += ["--environment-class", "launcher.run_mini_swe_agent.CaseEnvironment"]
    return Start(command, env)
