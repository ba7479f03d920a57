"""Short traces, and exceptions that are hard to describe."""

from pytest_gherkinreports.recording.failures.errors import CAUSE_LIMIT, MESSAGE_LIMIT
from pytest_gherkinreports.recording.failures.frames import FRAME_LIMIT

from .running import run_cases


def test_only_the_users_frames_without_values(project):
    project.write(
        "shop.py",
        """
        import json

        def hidden(text):
            __tracebackhide__ = True
            return parse(text)

        def parse(text):
            local = text + "-local"
            return json.loads(
                local,
            )
        """,
    )
    source = """
        import shop

        @case
        def sync():
            shop.hidden("argument".upper())

        @case
        async def in_a_loop():
            shop.parse("argument".upper())

        @case
        def syntax(tmp_path):
            (tmp_path / "bad.py").write_text("a = 1\\nb = = 2\\n")
            compile((tmp_path / "bad.py").read_text(), tmp_path / "bad.py", "exec")
    """
    errors = run_cases(project, source, "--showlocals", "--full-trace")
    for name in ("sync", "in_a_loop"):
        frames = errors[name].frames
        assert [(frame.path, frame.function) for frame in frames] == [
            ("conftest.py", name),
            ("shop.py", "parse"),
        ]
    frame = errors["sync"].frames[1]
    assert (frame.line, frame.first_line) == (9, 7)
    assert frame.source == tuple(project.read("shop.py").splitlines()[6:])
    assert errors["sync"].type == "json.decoder.JSONDecodeError"
    assert errors["syntax"].frames[-1].source == ("a = 1", "b = = 2")
    assert "ARGUMENT" not in project.read("run.ndjson")


def test_awkward_exceptions(project):
    source = """
        class Mute(Exception):
            def __str__(self):
                raise RuntimeError
            __repr__ = __str__

        class Empty(Exception):
            def __len__(self):
                return 0

        @case
        def mute():
            raise Mute

        @case
        def falsy_cause():
            raise KeyError from Empty("below")

        @case
        def coloured():
            error = ValueError("\\x1b[31mred\\x1b[0m")
            error.add_note("a note")
            raise error

        @case
        def huge():
            raise ValueError("begin" + "x" * 5_000_000 + "end")

        @case
        def cyclic():
            first, second = ValueError("first"), ValueError("second")
            first.__cause__, second.__cause__ = second, first
            raise first

        @case
        def long_chain():
            error = ConnectionResetError("root")
            for number in range(30):
                error, cause = ValueError(number), error
                error.__cause__ = cause
            raise error

        def recurse(depth):
            recurse(depth + 1)

        @case
        def recursion():
            recurse(0)

        @case
        def group():
            raise ExceptionGroup("both", [KeyError("a"), ExceptionGroup("inner", [AssertionError("b")])])
    """
    errors = run_cases(project, source, "--tb=no", "-rN")

    def messages(name):
        return [cause.message for cause in errors[name].causes]

    assert errors["mute"].headline == "conftest.Mute: <the exception's str() failed>"
    assert messages("falsy_cause") == ["below"]
    assert errors["coloured"].message == "red\na note"
    huge = errors["huge"].message
    assert (huge[:5], huge[-3:]) == ("begin", "end")
    assert "characters cut" in huge
    assert len(huge) < MESSAGE_LIMIT + 100
    assert messages("cyclic") == ["second"]
    assert messages("long_chain")[CAUSE_LIMIT - 1 :] == ["[… 20 more exceptions cut …]", "root"]
    assert errors["long_chain"].failure_class == "transport"
    assert len(errors["recursion"].frames) == FRAME_LIMIT
    assert sum("frames cut" in frame.function for frame in errors["recursion"].frames) == 1
    assert messages("group") == ["'a'", "inner (1 sub-exception)", "b"]
    assert errors["group"].failure_class == "assertion"
