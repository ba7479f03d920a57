"""What people wrote, in messages and feature files, reads as they wrote it. Direct and bound."""

import pytest

from tests.html.conftest import run_project
from tests.html.test_printing import printed

FILES = {
    "pytest.ini": "[pytest]",
    "features/pay.feature": """
Feature: Pay
  Plan | Limit
  :--- | ----:
  Free | 10

  Scenario: الدفع ببطاقة Visa صالحة
    Then the total is wrong
  Scenario: Names
    Then the names differ
  Scenario: Licence
    Then it is skipped
  Scenario: Refund
    Then two lines explain it
  Scenario Outline: Count
    Then <number> is small
    Examples:
      | number |
      | 1      |
      | 2      |
      | 30     |
""",
    "conftest.py": """
import pytest
from pytest_bdd import parsers, then

@then("the total is wrong")
def _():
    assert 4 == 5, 'المجموع في "PayPal" غير صحيح'

@then("the names differ")
def _():
    raise ValueError("'أحمد' != 'سمير'")

@then("it is skipped")
def _():
    pytest.skip("Oracle غير مرخص")

@then("two lines explain it")
def _():
    assert 1 == 2, "The refund is wrong:\\nthe bank refused it"

@then(parsers.parse("{number:d} is small"))
def _(number):
    assert number < 10
""",
}
BINDING = {"test_pay.py": "from pytest_bdd import scenarios\nscenarios('features')"}


@pytest.fixture(scope="module", params=[{}, BINDING], ids=["direct", "bound"])
def path(request, tmp_path_factory):
    return run_project(tmp_path_factory.mktemp("prose"), FILES | request.param) / "report.html"


def from_the_left(element, *words):
    """The words, in the order in which they are drawn."""
    return element.evaluate(
        """(element, words) => {
          const left = (word) => {
            const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (!texts.nextNode().data.includes(word));
            const range = new Range();
            range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
            range.setEnd(texts.currentNode, range.startOffset + word.length);
            return range.getBoundingClientRect().left;
          };
          return words.sort((a, b) => left(a) - left(b));
        }""",
        list(words),
    )


def test_arabic_messages_keep_the_order_of_their_words(path, visit):
    page = visit(path, "#expand=all")
    sentence = ["غير", "PayPal", "المجموع"]
    for place, words in [
        (".cause h3", ["AssertionError", *sentence, "assert 4"]),
        (".cause .message", ["AssertionError", *sentence]),
        (".causes-list .entry", ["PayPal", "المجموع"]),
        (".causes-list small", ["Product", "صالحة", "Visa", "الدفع"]),
        (".cause h3", ["ValueError", "أحمد", "سمير"]),
        (".file .reason", ["مرخص", "Oracle"]),
    ]:
        element = page.locator(place, has_text=words[1]).first
        assert from_the_left(element, *reversed(words)) == words, place
    remark = visit(path).locator(".file .remark", has_text="PayPal")
    assert from_the_left(remark, *reversed(sentence)) == sentence


def test_the_lines_of_an_assertion_message_stand_above_its_diff(path, visit, expect):
    message = visit(path, "#q=refund").locator(".cause .message")
    written = "AssertionError: The refund is wrong:\nthe bank refused it"
    expect(message.locator("pre")).to_have_text(written)
    message.get_by_role("button").click()
    expect(message).to_have_text(f"{written}\nassert 1 == 2")


def test_a_printout_has_whole_messages(path, visit, expect):
    assert "Show all" not in printed(visit(path), expect, "pdftotext", "-", "-")


def test_a_filtered_outline_says_how_many_examples_it_has(path, visit, expect):
    for fragment, remark in {"": "3 examples", "#status=passed": "2 of 3 examples"}.items():
        expect(visit(path, fragment).locator(".outline > summary .remark")).to_have_text(remark)


def test_a_table_in_a_description_keeps_its_alignment(path, visit, expect):
    expect(visit(path).locator(".description td").last).to_have_css("text-align", "right")


def test_an_outline_marks_the_placeholders_of_its_doc_string(tmp_path, visit, expect):
    feature = '''
Feature: F
  Scenario Outline: Greet
    Given a letter
      """json
      {"to": "<name>"}
      """
    Examples:
      | name |
      | Bob  |
'''
    page = visit(run_project(tmp_path, {"pytest.ini": "[pytest]", "a.feature": feature}) / "report.html")
    expect(page.locator(".template .doc-string .argument")).to_have_text("<name>")
