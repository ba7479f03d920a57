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
