"""A direct scenario takes fixtures that are already set up by a short way. pytest's own way is the model."""

import pytest

COMMON = """
    def log(*words):
        with open("events.txt", "a") as events:
            print(*words, file=events)

    @pytest.fixture(scope="session")
    def address():
        log("address up")
        yield "here"
        log("address down")

    @pytest.fixture(scope="session", autouse=True)
    def server(address, request):
        log("server up", address, request.scope)
        yield address
        log("server down", address)

    @pytest.fixture(scope="module", autouse=True)
    def client(server):
        log("client up", server)
        yield server
        log("client down", server)

    @pytest.fixture(autouse=True)
    def each(client, request):
        log("test", client, sorted(request.fixturenames), list(request.node.funcargs))
"""
# Each is the conftest.py of the second of three folders.
CHANGES = {
    "none": "",
    "another address": """
        @pytest.fixture(scope="session")
        def address():
            return "there"
    """,
    "a server built on the outer one": """
        @pytest.fixture(scope="module")
        def server(server):
            return server + "!"
    """,
    "an address with parameters": """
        @pytest.fixture(scope="session", params=["a", None])
        def address(request):
            return request.param
    """,
    "parameters from a hook": """
        def pytest_generate_tests(metafunc):
            metafunc.parametrize("server", ["a", "b"], indirect=True)
    """,
    "too narrow an address": """
        @pytest.fixture(scope="module", autouse=True)
        def address():
            return "narrow"
    """,
    "too narrow an address, which a hook has set up first": """
        @pytest.fixture(scope="module")
        def address():
            return "narrow"

        def pytest_itemcollected(item):
            item.fixturenames.insert(0, "address")
    """,
    "a failing client": """
        @pytest.fixture(scope="module")
        def client():
            raise OSError("refused")
    """,
    "a skipping client": """
        @pytest.fixture(scope="module")
        def client():
            pytest.skip("no client")
    """,
}


@pytest.mark.parametrize("change", CHANGES)
def test_scenarios_get_and_end_fixtures_as_plain_tests_do(project, change):
    project.steps(COMMON)
    for folder in "abc":
        project.feature("Feature: F\n" + "  Scenario: S\n    Given ok\n" * 3, f"{folder}/it.feature")
        project.write(f"{folder}/test_{folder}.py", "".join(f"def test_{n}(): pass\n" for n in range(3)))
    project.write("b/conftest.py", f"if True:\n        import pytest{CHANGES[change]}")

    def observed(*options):
        outcomes = project.run("--import-mode=importlib", *options).parseoutcomes()
        events = project.read("events.txt")
        (project.path / "events.txt").unlink()
        return outcomes, events

    plain = observed("-o", "gherkin_collect=never")
    assert plain[0]["passed"] >= 6
    assert observed("-o", "python_files=none.py") == plain
