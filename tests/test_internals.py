"""The private parts of other packages that this one uses."""

import ast
import pkgutil
from operator import attrgetter
from pathlib import Path

import pytest
from pytest_bdd import parsers

import pytest_gherkinreports
from pytest_gherkinreports.internals.bdd import has_default_options
from tests.support.needs import package

SOURCE = Path(pytest_gherkinreports.__file__).parent

PRIVATE_NAMES = [
    "_pytest._code.code:ReprEntry",
    "_pytest._code.code:ReprExceptionInfo",
    "_pytest._code.code:ReprFileLocation",
    "_pytest._code.code:ReprTraceback",
    "_pytest._code.code:TracebackEntry._rawentry",
    "_pytest._code.code:TracebackEntry.get_python_framesummary",
    "_pytest._code.source:getstatementrange_ast",
    "_pytest.compat:num_mock_patch_args",
    "_pytest.fixtures:FixtureFunctionDefinition._get_wrapped_function",
    "_pytest.fixtures:FixtureLookupErrorRepr",
    "_pytest.fixtures:FuncFixtureInfo.prune_dependency_tree",
    "_pytest.fixtures:_get_direct_parametrize_args",
    "_pytest.main:_in_venv",
    "_pytest.runner:SetupState.teardown_exact",
    "_pytest.scope:Scope.Function",
    "_pytest.config:_prepareconfig",
    "_pytest.pathlib:fnmatch_ex",
    "_pytest.pathlib:import_path",
    "_pytest.pathlib:module_name_from_path",
    "_pytest.pathlib:resolve_pkg_root_and_module_name",
    "_pytest.config.findpaths:determine_setup",
    "_pytest.python:FunctionDefinition",
    "_pytest.python:Metafunc._recompute_direct_params_indices",
    "_pytest.python:Module._getobj",
    "_pytest.terminal:TerminalReporter._get_teardown_reports",
    "asyncio:_get_running_loop",
    "asyncio:_set_running_loop",
    "gherkin.parser:Parser.match_token_at_0",
    "gherkin.pickles.compiler:Compiler._interpolate",
    "pluggy._callers:_multicall",
    "pytest:mark._markers",
    "pytest_bdd.compat:inject_fixture",
    "pytest_bdd.feature:FeatureParser._parse_feature_file",
    "pytest_bdd.feature:FeatureParser.parse_scenario",
    "pytest_bdd.feature:FeatureParser.parse_steps",
    "pytest_bdd.feature:features",
    "pytest_bdd.gherkin_parser:GherkinDocument.from_dict",
    "pytest_bdd.gherkin_parser:handle_gherkin_parser_error",
    "pytest_bdd.plugin:_pytest_bdd_example",
    "pytest_bdd.reporting:scenario_reports_registry",
    "pytest_bdd.reporting:test_report_context_registry",
    "pytest_bdd.scenario:STEP_ARGUMENTS_RESERVED_NAMES",
    "pytest_bdd.scenario:_execute_scenario",
    "pytest_bdd.scenario:_get_scenario_decorator",
    "pytest_bdd.scenario:collect_example_parametrizations",
    "pytest_bdd.scenario:get_caller_module_path",
    "pytest_bdd.scenario:get_features",
    "pytest_bdd.scenario:iterparentnodeids",
    "pytest_bdd.scenario:scenario_wrapper_template_registry",
    "pytest_bdd.steps:StepNamePrefix.step_def",
    "pytest_bdd.steps:find_unique_name",
    "pytest_bdd.steps:step_function_context_registry",
    "pytest_bdd.types:STEP_TYPE_BY_PARSER_KEYWORD",
    "pytest_bdd.utils:registry_get_safe",
]
PRIVATE_NAMES_OF_PEERS = [
    "anyio.pytest_plugin:extract_backend_and_options",
    "anyio.pytest_plugin:get_runner",
    "playwright._impl._assertions:_soft_scope",
    "pytest_asyncio.plugin:_asyncio_loop_factory",
]
# From the request of a running test.
PRIVATE_ATTRIBUTES = [
    "_arg2fixturedefs",
    "_fixture_defs",
    "_fixturemanager._getautousenames",
    "_fixturemanager._register_fixture",
    "_fixturemanager.getfixtureclosure",
    "config.pluginmanager._conftest_plugins",
    "config.pluginmanager._inner_hookexec",
    "config.pluginmanager.rewrite_hook._marked_for_rewrite_cache",
    "config.pluginmanager.rewrite_hook._must_rewrite",
    "session._node_location_to_relpath",
    "session._setupstate.stack",
    "node._fixtureinfo",
    "node._initrequest",
    "node.stash._storage",
    "node._report_sections",
    "node._request",
    "node._traceback_filter",
    "node.callspec._arg2scope",
    "node.callspec._idlist",
    *(
        ["_fixturemanager._arg2node2fixturedefs", "_fixturemanager._arg2nodeid2fixturedefs", "node._id"]
        if pytest.version_tuple >= (9, 2)
        else ["_fixturemanager._arg2fixturedefs"]
    ),
]


@pytest.mark.parametrize("name", PRIVATE_NAMES)
def test_a_private_name_is_still_there(name):
    assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("path", PRIVATE_ATTRIBUTES)
def test_a_private_attribute_is_still_there(request, path):
    assert attrgetter(path)(request) is not None


@pytest.mark.parametrize("name", PRIVATE_NAMES_OF_PEERS)
def test_a_private_name_of_a_peer_is_still_there(name):
    package(name.partition(".")[0])
    assert pkgutil.resolve_name(name) is not None


def test_the_private_parts_of_a_fixture_definition_are_still_there(request, pytestconfig):
    assert {"_finalizers", "_scope"} <= vars(request._fixture_defs["pytestconfig"]).keys()


def test_the_private_parts_of_aiohttp_are_still_there():
    package("aiohttp")
    assert pkgutil.resolve_name("aiohttp:ClientSession._request")
    assert pkgutil.resolve_name("aiohttp:ClientSession._build_url")


def test_the_options_of_a_parse_format_are_still_there():
    assert has_default_options(parsers.parse("{a}"))
    assert not has_default_options(parsers.parse("{a}", case_sensitive=True))


def test_the_captured_streams_are_still_there(project):
    project.write(
        "test_streams.py",
        """
        def test_streams(pytestconfig):
            plugin = pytestconfig.pluginmanager.get_plugin
            assert plugin("capturemanager")._global_capturing.out.tmpfile.buffer.tell() == 0
            assert plugin("logging-plugin").report_handler.stream.tell() == 0
        """,
    )
    project.run().assert_outcomes(passed=1)


def imports(folder):
    """(file, the absolute name of a module that it imports)"""
    for file in (SOURCE / folder).rglob("*.py"):
        package = file.relative_to(SOURCE.parent).parent.parts
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, each.name) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                start = package[: len(package) + 1 - node.level] if node.level else ()
                yield file, ".".join(filter(None, (*start, node.module)))


def test_only_internals_import_private_modules():
    assert {file.parent.name for file, name in imports("") if name.startswith("_pytest")} == {"internals"}
