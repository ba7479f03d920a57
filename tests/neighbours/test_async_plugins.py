"""Async steps beside the async fixtures of anyio and pytest-asyncio."""

import pytest

from tests.support.needs import package
from tests.support.recorded import read_tests

both_ways = pytest.mark.parametrize("bound", [False, True], ids=["direct", "bound"])

ANYIO_STEPS = """
    import anyio
    from pytest_gherkinreports import attach, call

    @pytest.fixture
    async def orders():
        send, receive = anyio.create_memory_object_stream()

        async def serve():
            await send.send(anyio.get_cancelled_exc_class())

        async with send, receive, anyio.create_task_group() as tasks:
            tasks.start_soon(serve)
            yield receive
            tasks.cancel_scope.cancel()

    @step("an order is served")
    async def served(orders):
        with anyio.fail_after(30):
            attach((await orders.receive()).__module__.partition(".")[0])

    @step("a task group stays open")
    async def stays_open():
        async with anyio.create_task_group():
            yield

    @step("it fails")
    async def fails():
        await anyio.sleep(0)
        assert 1 == 2

    @step("it is called")
    def called():
        call("a.feature", "Served")
"""
ANYIO_FEATURE = """
    {tag}
    Feature: F
      Scenario: Served
        * an order is served
        * ok
      Scenario: Failed
        * a task group stays open
        * it fails
      Scenario: Called
        * a task group stays open
        * it is called
      Scenario: Plain
        * ok
"""


def run(project, bound, *args):
    """The tests by their scenario's name and fixture parameters."""
    if bound:
        project.bind()
    project.result = project.run("--gherkin-messages=run.ndjson", "-Werror", *args, subprocess=True)
    return {f"{test.scenario.name} {test.variant}".strip(): test for test in read_tests(project)}


def attached(test):
    """(title of the step, text)"""
    steps = (step for top in test.last.steps for step in top.walk())
    return [(step.title, each.body.read().decode()) for step in steps for each in step.attachments]


@both_ways
@pytest.mark.parametrize(("tag", "mode"), [("@anyio", "strict"), ("", "auto")])
def test_anyio_runs_steps_and_fixtures_on_one_loop_of_each_backend(project, bound, tag, mode):
    package("trio")
    package("pytest_asyncio")
    project.ini(anyio_mode=mode, asyncio_default_fixture_loop_scope="function")
    project.steps(ANYIO_STEPS)
    project.feature(ANYIO_FEATURE.format(tag=tag))
    tests = run(project, bound, "-p", "asyncio", "-p", "anyio")
    project.result.assert_outcomes(passed=5, failed=2)
    assert tests["Plain"].verdict == "passed"
    for backend in ("asyncio", "trio"):
        for name in ("Served", "Called"):
            assert attached(tests[f"{name} {backend}"]) == [("* an order is served", backend)]
        [failure] = tests[f"Failed {backend}"].last.failures()
        assert (failure.error.failure_class, failure.error.message) == ("assertion", "assert 1 == 2")
    project.result.stdout.no_fnmatch_line("*_backends*")


LOOP_STEPS = """
    import asyncio, pytest_asyncio
    from pytest_gherkinreports import attach

    class Fast(asyncio.SelectorEventLoop): pass
    class Slow(asyncio.SelectorEventLoop): pass

    @pytest_asyncio.fixture(scope="session", loop_scope="session")
    async def pool():
        return asyncio.get_running_loop()

    @step("a query")
    async def query(pool):
        assert asyncio.get_running_loop() is pool
        attach(type(pool).__name__)
"""
SESSION_LOOPS = {
    "asyncio_default_fixture_loop_scope": "session",
    "asyncio_default_test_loop_scope": "session",
}


@both_ways
@pytest.mark.parametrize("factories", [("Fast",), ("Fast", "Slow")], ids=len)
def test_pytest_asyncios_loop_factories_hold(project, bound, factories):
    package("pytest_asyncio")
    project.ini(**SESSION_LOOPS)
    by_name = ", ".join(f"{name}={name}" for name in factories)
    project.steps(f"{LOOP_STEPS}    def pytest_asyncio_loop_factories(): return dict({by_name})")
    project.feature("""
        Feature: F
          Scenario: Untagged
            * a query
          @asyncio
          Scenario: Tagged
            * a query
          Scenario: Plain
            * ok
    """)
    tests = run(project, bound, "-p", "asyncio")
    project.result.assert_outcomes(passed=1 + 2 * len(factories))
    for name in ("Untagged", "Tagged"):
        for factory in factories:
            test = tests[name if len(factories) == 1 else f"{name} {factory}"]
            assert attached(test) == [("* a query", factory)]


def test_pytest_asyncio_in_auto_mode_takes_a_scenario_tagged_anyio(project):
    package("pytest_asyncio")
    package("anyio")
    project.ini(asyncio_mode="auto", **SESSION_LOOPS)
    project.steps(LOOP_STEPS)
    project.feature("Feature: F\n @anyio\n Scenario: S\n  * a query")
    assert run(project, False, "-p", "asyncio", "-p", "anyio")["S"].verdict == "passed"


@both_ways
@pytest.mark.parametrize(("plugin", "fixture"), [("anyio", "pytest"), ("asyncio", "pytest_asyncio")])
def test_async_fixtures_work_while_playwrights_sync_api_is_in_use(project, bound, plugin, fixture):
    for name in ("playwright", "anyio", "pytest_asyncio"):
        package(name)
    project.ini(asyncio_default_fixture_loop_scope="function", filterwarnings="error")
    project.steps(f"""
        import asyncio, {fixture}
        from playwright.sync_api import sync_playwright

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        @pytest.fixture(scope="session")
        def driver():
            with sync_playwright() as playwright:
                yield playwright

        @{fixture}.fixture
        async def loop():
            yield asyncio.get_running_loop()
            await asyncio.sleep(0)

        @step("I drive")
        def drive(driver):
            driver.request.new_context().dispose()

        @step("I wait")
        async def wait(loop):
            assert loop is asyncio.get_running_loop()
    """)
    project.feature("""
        @anyio
        Feature: F
          Scenario: Playwright starts within
            * I wait
            * I drive
          Scenario: It has started
            * I drive
            * I wait
            * I drive
          Scenario: It still works
            * I drive
    """)
    if bound:
        project.bind()
    project.run("-p", "asyncio", *["-p", "anyio"] * (plugin == "anyio"), subprocess=True).assert_outcomes(
        passed=3
    )


def test_a_fixture_may_be_an_object_that_cannot_be_hashed(project):
    package("anyio")
    project.steps("""
        import dataclasses, functools

        @dataclasses.dataclass
        class Wrapped:
            function: object

            def __call__(self):
                return self.function()

        def open_shop():
            return "open"

        shop = pytest.fixture(functools.update_wrapper(Wrapped(open_shop), open_shop), name="shop")

        @step("the shop is open")
        def is_open(shop):
            assert shop == "open"
    """)
    project.feature("Feature: F\n  Scenario: S\n    * the shop is open\n")
    project.write("test_plain.py", "def test_it(shop): assert shop == 'open'")
    project.run("-p", "anyio").assert_outcomes(passed=2)
