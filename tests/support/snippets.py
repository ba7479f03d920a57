"""The snippets on the console, as a user would copy them."""

import re


def printed(result):
    return re.search(r"(?s)snippets for undefined steps -+\n(.*?)\n(--|==)", result.stdout.str())[1]
