"""Our own given, when, then and step."""

import pytest

from pytest_gherkinreports import given


@pytest.mark.parametrize("bound", [False, True])
def test_they_take_expressions_regular_expressions_and_parsers(project, bound):
    project.write(
        "conftest.py",
        r"""
        import re
        from pytest_bdd import parsers
        from pytest_gherkinreports import given, step, then, when

        @given("an empty cart", target_fixture="cart")
        def empty():
            return []

        @when("I add {int} {word}", converters={"product": str.upper})
        @when(re.compile(r"I put in (\d+) (\w+)"))
        def add(count, product, cart):
            cart += [product] * count

        @step(parsers.parse("I drop {count:d}"))
        def drop(cart, count):
            del cart[:count]

        @when(re.compile(r"I weigh (?P<product>\w+)"))
        def weigh(cart, product):
            assert product in cart

        def define(text):
            @then(text, stacklevel=2)
            def holds(count, names, cart):
                assert (len(cart), " ".join(cart)) == (count, names)

        define(r"\/cart holds {int} item(s): {string}")
        """,
    )
    project.feature(
        """
        Feature: F
          Scenario: S
            Given an empty cart
            When I add 2 figs
            And I put in 1 pear
            And I weigh pear
            Then I drop 1
            And /cart holds 2 items: "FIGS pear"
        """
    )
    if bound:
        project.bind()
    project.run().assert_outcomes(passed=1)


def test_a_mistaken_pattern_is_refused_where_it_stands():
    with pytest.raises(TypeError, match="A step needs a pattern"):
        given(lambda: None)
    with pytest.raises(ValueError, match="put a backslash before it"):
        given("I GET /books")


def test_a_regular_expression_keeps_its_flags(project):
    project.write(
        "conftest.py",
        r"""
        import re
        from pytest_gherkinreports import given

        @given(re.compile(r"i \ wait \ ( \d+ ) [ #]?  # 1) (seconds)", re.IGNORECASE | re.VERBOSE))
        def wait(seconds, request):
            assert (seconds, request.node.name) == (3, "S")
        """,
    )
    project.feature("Feature: F\n  Scenario: S\n    Given I WAIT 3\n")
    project.run().assert_outcomes(passed=1)


@pytest.mark.parametrize("group", [r"(\d+)", r"(?P<count>\d+)"])
def test_a_regular_expression_must_match_the_whole_step(project, group):
    project.write(
        "conftest.py",
        f"""
        import re
        from pytest_gherkinreports import then

        @then(re.compile(r"the cart holds {group}( figs)??"))
        def holds(count, *_):
            assert int(count) == 3
        """,
    )
    project.feature(
        """
        Feature: F
          Scenario: Whole
            Then the cart holds 3 figs
          Scenario: More
            Then the cart holds 3 figs and is paid
        """
    )
    result = project.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED *::More*"])


def test_named_groups_do_not_shift_the_arguments_after_them(project):
    project.write(
        "conftest.py",
        r"""
        import re
        from pytest_gherkinreports import expression, given, parameter_type

        parameter_type("trip", r"(?P<start>\w+)-(?P<end>\w+)")

        @given("{trip} takes {word} hours")
        def takes(trip, hours):
            assert (trip, hours) == (("LHR", "CDG"), "two")

        @given(expression(re.compile(r"(?P<quote>['|])(\w+)(?P=quote) has [(?P<x>]?(\d+) seats")))
        def seats(quote, name, count):
            assert (quote, name, count) == ("|", "Comet", 80)
        """,
    )
    project.feature(
        "Feature: F\n  Scenario: S\n    Given LHR-CDG takes two hours\n    And |Comet| has 80 seats\n"
    )
    project.run().assert_outcomes(passed=1)


def test_a_group_without_a_name_among_named_ones_is_explained(project):
    project.write(
        "conftest.py",
        r"""
        import re
        from pytest_gherkinreports import given

        @given(re.compile(r"I buy (\d+) (?P<product>\w+)"))
        def buy(count, product): ...
        """,
    )
    project.feature("Feature: F\n  Scenario: S\n    Given I buy 3 figs\n")
    project.run().stdout.fnmatch_lines(["*takes count as a fixture, since only the named groups*: product."])
