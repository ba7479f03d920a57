"""Standard messages as parts of the model."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...model.evidence import Error
from ...model.results import Argument, Match, Step
from ...model.run import Definition, Environment, Glue, Hook, ParameterType, UnknownParameterType
from ...model.wording import without_colour
from .protocol import HOOK_KINDS, CaseStep, Ci, Envelope, Git, Group, Meta, Result, SourceReference, Thrown
from .vendor import PHASE_HOOKS

# Another runner tells us only the name and the text of an exception. The first that fits is taken.
_FAILURE_CLASSES = (
    ("assertion", re.compile(r"^[\w.]*(Assertion|Expectation|ComparisonFailure)|^\w+: expect\(")),
    ("transport", re.compile(r"java\.net\.\w*(Connect|Socket|UnknownHost)|\bE(CONN|NOTFOUND)|net::ERR_")),
)
_NOT_RUNNABLE = {
    "undefined": "The step has no definition.",
    "ambiguous": "Several definitions match the step.",
    "pending": "The step is pending.",
}


def environment(meta: Meta) -> Environment:
    ci = meta.ci or Ci("")
    git = ci.git or Git()
    return Environment(
        meta.implementation,
        meta.runtime,
        meta.os,
        meta.cpu,
        ci_name=ci.name,
        ci_url=ci.url or "",
        build_number=ci.build_number or "",
        remote=git.remote or "",
        revision=git.revision or "",
        branch=git.branch or "",
        tag=git.tag or "",
    )


def place(reference: SourceReference | None) -> tuple[str, int]:
    """A file and a line; for Java, a method."""
    reference = reference or SourceReference()
    java = reference.java_method or reference.java_stack_trace_element
    uri = reference.uri or (f"{java.class_name}.{java.method_name}" if java else "")
    return uri, reference.location.line if reference.location else 0


def glue(envelope: Envelope) -> Glue | None:
    if step := envelope.step_definition:
        is_regex = step.pattern.type == "REGULAR_EXPRESSION"
        return Glue((Definition(step.id, step.pattern.source, *place(step.source_reference), is_regex),))
    if (hook := envelope.hook) and hook.id not in PHASE_HOOKS.values():
        kind = HOOK_KINDS.get(hook.type or "", "before")
        return Glue(
            hooks=(Hook(hook.id, kind, *place(hook.source_reference), hook.name, hook.tag_expression),)
        )
    if each := envelope.parameter_type:
        flags = bool(each.use_for_snippets), bool(each.prefer_for_regular_expression_match)
        regexes = tuple(regex for regex in each.regular_expressions or () if regex is not None)
        known = ParameterType(each.name, regexes, *place(each.source_reference), *flags)
        return Glue(parameter_types=(known,))
    if unknown := envelope.undefined_parameter_type:
        return Glue(unknown_parameter_types=(UnknownParameterType(unknown.name, unknown.expression),))
    return None


def matches(step: CaseStep) -> tuple[Match, ...]:
    argument_lists = iter(step.step_match_arguments_lists or ())
    found = []
    for definition_id in step.step_definition_ids or ():
        captured = next(argument_lists, None)
        arguments = (captured and captured.step_match_arguments) or ()
        found.append(
            Match(definition_id, tuple(_argument(each.group, each.parameter_type_name) for each in arguments))
        )
    return tuple(found)


def _argument(group: Group, type_name: str | None = None) -> Argument:
    return Argument(group.value, group.start, type_name, tuple(map(_argument, group.children or ())))


def explain(step: Step, result: Result, candidates: Sequence[Definition] = ()) -> None:
    """Gives a step of another runner its error, or its reason to skip."""
    text = without_colour(result.message or "")
    if step.status == "failed":
        step.error = error(result.exception, text or "The step failed.")
        if step.hook_id and step.error.failure_class == "unclassified":
            step.error.failure_class = "reset"
    elif step.failing:
        listed = [f"  {each.pattern} ({each.location})" for each in candidates if step.status == "ambiguous"]
        said = (result.exception and result.exception.message) or text
        step.error = Error("", said or "\n".join((_NOT_RUNNABLE[step.status], *listed)), "input")
    elif step.status == "skipped":
        step.reason = (result.exception and result.exception.message) or text


def error(thrown: Thrown | None, text: str) -> Error:
    """`text` is the result's own message, in which older runners put the whole trace."""
    thrown = thrown or Thrown("")
    trace = without_colour(thrown.stack_trace or "") or text
    message = without_colour(thrown.message or "") or trace.strip().partition("\n")[0]
    found = Error(thrown.type or "", message, trace="" if trace == message else trace)
    found.failure_class = next(
        (name for name, sign in _FAILURE_CLASSES if sign.search(found.headline)), found.failure_class
    )
    return found
