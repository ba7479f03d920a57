"""The samples of the Cucumber Compatibility Kit, as its Python package ships them."""

import json
from importlib.resources import files
from pathlib import Path

FOLDER = Path(str(files("cucumber_compatibility_kit"))) / "features"
SAMPLES = sorted(each.name for each in FOLDER.iterdir() if (each / f"{each.name}.ndjson").exists())


def reference_path(sample):
    return FOLDER / sample / f"{sample}.ndjson"


def messages(path):
    """Each line of a stream as (type, message)."""
    return [next(iter(json.loads(line).items())) for line in path.read_bytes().splitlines()]
