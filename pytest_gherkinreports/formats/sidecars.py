"""Files that a report writes beside itself, and the manifests by which only those are removed later."""

from __future__ import annotations

import hashlib
import mimetypes
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from . import FORMATS, PER_FEATURE

if TYPE_CHECKING:
    from ..model.evidence import Attachment

_MANIFEST_SUFFIX = ".gherkin-files"
# A browser would run these, so a linked one is saved as text.
_ACTIVE_MEDIA = re.compile(r"html|xml|svg|script|message/|multipart/", re.IGNORECASE)


class Manifest:
    """The list of the files in `folder` that one report wrote."""

    def __init__(self, folder: Path, owner: str) -> None:
        self._folder = folder
        self._path = folder / f".{safe_name(owner)}{_MANIFEST_SUFFIX}"

    def add(self, file: Path) -> None:
        """Call it before writing the file, so that a killed run leaves none unlisted."""
        file.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as manifest:
            manifest.write(file.relative_to(self._folder).as_posix() + "\n")

    def remove_files(self) -> None:
        """Removes the listed files, but for those that another report lists too."""
        if not self._path.exists():
            return
        others = (each for each in self._folder.glob(f".*{_MANIFEST_SUFFIX}") if each != self._path)
        still_used = {name for manifest in others for name in _listed(manifest)}
        for name in _listed(self._path) - still_used:
            file = self._folder / name
            if file.parent.resolve().is_relative_to(self._folder.resolve()):
                file.unlink(missing_ok=True)
        self._path.unlink()


class AttachmentFolder:
    """The folder beside a report. Reports that differ only in their suffix share it."""

    def __init__(self, report: Path) -> None:
        suffix = next((each.suffix for each in FORMATS.values() if report.name.endswith(each.suffix)), "")
        self.path = report.with_name(f"{safe_name(report.name.removesuffix(suffix))}-attachments")
        self.manifest = Manifest(self.path, report.name)
        self._saved: set[str] = set()

    def save(self, attachment: Attachment) -> Path:
        """Writes the attachment, under a name that follows from its content and is safe in any path."""
        data = attachment.body.read()
        stem = safe_name(re.sub(r"\.\w{1,5}$", "", attachment.name or ""))[:32].strip(".-")
        digest = hashlib.sha256(data).hexdigest()[:16]
        file = self.path / "".join((digest, stem and f"-{stem}", _extension(attachment)))
        if file.name not in self._saved:
            self._saved.add(file.name)
            self.manifest.add(file)
            if not (file.exists() and file.stat().st_size == len(data)):
                file.write_bytes(data)
        return file

    def link(self, attachment: Attachment) -> str:
        """Saves the attachment, and returns its path relative to the report."""
        return f"{self.path.name}/{self.save(attachment).name}"


def per_feature_manifest(template: Path) -> Manifest:
    """The manifest of the files that a path with {feature} stands for."""
    folder = next(parent for parent in template.parents if PER_FEATURE not in str(parent))
    return Manifest(folder, template.relative_to(folder).as_posix())


def remove_sidecars(report: Path) -> None:
    if PER_FEATURE in str(report):
        per_feature_manifest(report).remove_files()
        return
    folder = AttachmentFolder(report)
    folder.manifest.remove_files()
    with suppress(OSError):  # It is missing, or holds other files.
        folder.path.rmdir()


def safe_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)


def _listed(manifest: Path) -> set[str]:
    return set(manifest.read_text(encoding="utf-8").splitlines())


def _extension(attachment: Attachment) -> str:
    media_type = attachment.media_type.partition(";")[0].strip().lower()
    extension = mimetypes.guess_extension(media_type) or ""
    if _ACTIVE_MEDIA.search(media_type) and "officedocument" not in media_type:
        return f"{extension}.txt"
    return extension or {"image/webp": ".webp"}.get(media_type, ".txt" if attachment.is_text else ".bin")
