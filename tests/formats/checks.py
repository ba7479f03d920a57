"""Readers for the tests. Each checks the rules of its format on the way."""

import json
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import jsonschema
from lxml import etree

from tests.support import needs

MARKER = "<!-- gherkinreports:"


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@cache
def validator(name):
    schema = read_json(needs.shared(f"schemas/{name}.schema.json"))
    return jsonschema.validators.validator_for(schema)(schema)


def read_junit(path):
    root = etree.parse(path).getroot()
    for group in (root, *root):
        assert int(group.get("tests")) == len(group.findall(".//testcase"))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            assert int(group.get(attribute)) == len(group.findall(f".//testcase/{tag}"))
    cases = root.findall(".//testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == len(cases)
    assert all(len(case.xpath("failure | error | skipped")) <= 1 for case in cases)
    return root


def read_testng(path):
    root = etree.parse(path).getroot()
    methods = root.findall("suite/test/class/test-method")
    statuses = Counter(method.get("status") for method in methods)
    counts = {"failed": statuses["FAIL"], "passed": statuses["PASS"], "skipped": statuses["SKIP"]}
    assert {name: int(value) for name, value in root.items()} == counts | {"total": len(methods)}
    return {(method.getparent().get("name"), method.get("name")): method for method in methods}


def junit_cases(path):
    return {case.get("name"): case for case in read_junit(path).iter("testcase")}


def attachment_markers(element):
    """As Jenkins finds them: anywhere in a line."""
    return re.findall(r"\[\[ATTACHMENT\|(.+)\]\]", "\n".join(element.itertext()))


def read_cucumber_json(path):
    """The scenarios of a file, by name."""
    features = read_json(path)
    elements = [element for feature in features for element in feature["elements"]]
    assert len({element["id"] for element in elements}) == len(elements)
    for feature in features:
        assert len({element["name"] for element in feature["elements"]}) == len(feature["elements"])
    return {element["name"]: element for element in elements}


def read_ctrf(path):
    results = read_json(path)["results"]
    summary, tests = results["summary"], results["tests"]
    assert summary["tests"] == len(tests)
    statuses = {name: summary[name] for name in ("passed", "failed", "skipped", "pending", "other")}
    assert Counter(statuses) == Counter(test["status"] for test in tests)
    return results


class Markdown(NamedTuple):
    front: dict
    entries: list  # (its line of the index, its text)
    parts: dict  # (kind, id): text


def read_markdown(path):
    text = path.read_bytes().decode()
    lines = text.split("\n")[:-1]
    assert lines == text.splitlines(), "tools must agree on where lines end"
    assert "\0" not in text
    assert lines[0] == "---"
    front = dict(line.split(": ") for line in lines[1 : lines.index("---", 1, 25)])
    assert int(front["lines"]) == len(lines)

    parts, ranges, open_parts = {}, {}, []
    for number, line in enumerate(lines, 1):
        if line.startswith(MARKER):
            found = re.fullmatch(
                MARKER + r'(begin|end) (\w+) id="([\w.]+)"( \w+="(\\.|[^"\\<>])*")* -->', line
            )
            assert found, line
            key = (found[2], found[3])
            if found[1] == "begin":
                assert key not in parts
                open_parts.append((key, number))
            else:
                opened, first = open_parts.pop()
                assert opened == key
                parts[key] = "\n".join(lines[first - 1 : number])
                ranges[f"{first}-{number}"] = key
        elif line and number > len(front) + 2:
            assert open_parts, f"line {number} lies in no part"
    assert not open_parts
    assert ranges[front["index"]] == ("index", "index")

    rows = parts["index", "index"].split("\n")[3:-1]
    keys = [ranges[row.split()[1]] for row in rows]
    assert keys == [key for key in parts if key[0] in ("problem", "load", "test", "hook")]
    others = parts.get(("others", "others"), "").count("\n- ")
    hooks = sum(kind in ("hook", "load") for kind, _ in keys)
    assert len(rows) - hooks + others == int(front["tests"]) + int(front["problems"])
    return Markdown(front, [(row, parts[key]) for row, key in zip(rows, keys, strict=True)], parts)


def read_annotations(text):
    """(level, properties, message) of each workflow command, read as GitHub's runner does."""

    def unescape(value, codes):
        for code in (*codes, "0D", "0A", "25"):
            value = value.replace(f"%{code}", chr(int(code, 16)))
        return value

    annotations = []
    for level, properties, message in re.findall(
        r"^::(error|warning|notice) (.*?)::(.*)$", text, re.MULTILINE
    ):
        pairs = (each.split("=", 1) for each in properties.split(","))
        properties = {name: unescape(value, ("3A", "2C")) for name, value in pairs}
        annotations.append((level, properties, unescape(message, ())))
    return annotations
