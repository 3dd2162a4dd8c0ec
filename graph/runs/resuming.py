"""What may and may not change when a run goes on."""

import shlex

from agents.settings import AgentSettings
from graph.runs.folder import RunFolder
from graph.settings import Settings, Tree, leaves, resolve
from model.errors import InputError

# These change how work is carried out, and never its result.
ADJUSTABLE = frozenset(
    {"review", *(f"agent.{name}" for name in ("token_cap", "concurrency", "timeout_s", "retries", "backoff_s"))}
    | {"agent.offline", "agent.cache"}
)
# A run folder may come from anyone. It cannot choose code to import, or a host to send keys to.
MUST_BE_NAMED = {
    "model.module": "--predictor",
    "agent.llm": "--llm",
    "agent.llm_url": "--llm-url",
    "agent.pubmed_url": "--pubmed-url",
}


def resumed_settings(folder: RunFolder, given: Tree) -> Settings:
    stored = folder.manifest.settings.model_dump(mode="json")
    unnamed = [MUST_BE_NAMED[name] for name in _named(resolve(stored)) if name not in leaves(given)]
    if unnamed:
        raise InputError(
            f"{folder.path} uses code or a host that only you may name. Check {' and '.join(unnamed)}, and give "
            f"it again: {resume_command(folder)}"
        )
    settings = resolve(stored, {"agent": {"cache": None}}, given)
    before, after = leaves(stored), leaves(settings.model_dump(mode="json"))
    changes = [
        f"{name} was {before.get(name)}, and is now {after.get(name)}"
        for name in sorted((before | after).keys() - ADJUSTABLE)
        if before.get(name) != after.get(name)
    ]
    if changes:
        raise InputError(f"{folder.path} cannot resume with other settings: {'; '.join(changes)}. Start a new run.")
    return settings


def check_inputs(folder: RunFolder, hashes: dict[str, str]) -> None:
    if changed := [name for name, digest in folder.manifest.inputs.items() if hashes.get(name) != digest]:
        raise InputError(
            f"{folder.path} cannot resume: its {' and '.join(changed)} changed since the run began. "
            "Restore the input, or start a new run."
        )


def resume_command(folder: RunFolder) -> str:
    named = [word for name, value in _named(folder.manifest.settings).items() for word in (MUST_BE_NAMED[name], value)]
    return shlex.join(["xai-refine", "run", "--resume", str(folder.path), *named, *_model_options(folder)])


def check_model_given(folder: RunFolder, given: object) -> None:
    """A run folder cannot choose code to import, so a user's model is given again each time that it is needed."""
    if (options := _model_options(folder)) and not given:
        raise InputError(
            f"{folder.path} is of a model that only you may name. Check it, and give it again: {shlex.join(options)}"
        )
    if given and not options:
        raise InputError(f"{folder.path} trains its own model. Leave out --model.")


def _model_options(folder: RunFolder) -> list[str]:
    if (user := folder.manifest.settings.model.user) is None:
        return []
    return ["--model", user.source or "MODULE:NAME", *(["--model-graph", user.graph] if user.graph else [])]


def _named(settings: Settings) -> dict[str, str]:
    values, usual = leaves(settings.model_dump(mode="json")), {"agent.pubmed_url": AgentSettings().pubmed_url}
    return {name: values[name] for name in MUST_BE_NAMED if values[name] != usual.get(name)}
