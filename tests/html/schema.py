"""Generates docs/report.schema.json. After a change to the data: python -m tests.html.schema"""

import json
import re

import msgspec

from pytest_gherkinreports.formats.json_report.shapes import ReportData
from tests.support.needs import ROOT

PATH = ROOT / "docs" / "report.schema.json"


def generated():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(ReportData)}
    return re.sub(r'(?<=\w)Data"', '"', json.dumps(schema, indent=1)) + "\n"


if __name__ == "__main__":
    PATH.write_text(generated(), encoding="utf-8", newline="\n")
