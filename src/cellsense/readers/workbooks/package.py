"""The zip archive that xlsx, xlsb, ods and docx files are, and the small XML parts inside it."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cellsense.errors import ReadError
from cellsense.readers import limits

BLOCK = 1 << 20  # small enough for the arrays made from a block to stay in the CPU's cache
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)
ENCRYPTED = "the file is encrypted: save a copy without the password, and read that"
DOCTYPE = "the file declares an XML document type, which is refused because it can define entities"


class Link(NamedTuple):
    """What one part says of another."""

    kind: str  # the last word of the relationship's type, which strict OOXML shares
    part: str


class Package:
    """A zip archive. Part names are compared without case, as Excel compares them."""

    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _ZIP_FAULTS as error:
            raise ReadError("the file is truncated or damaged: its zip index is missing") from error
        entries = self._archive.infolist()
        # zipfile stops at the size that an entry declares, so the declared sizes can be trusted.
        limits.UNPACKED_BYTES.check(sum(entry.file_size for entry in entries))
        if any(entry.flag_bits & 1 for entry in entries):
            raise ReadError(ENCRYPTED)
        self._entries = {_key(entry.filename): entry for entry in entries}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._entries

    def blocks(self, part: str) -> Iterator[bytes]:
        """Unpack a part a block at a time."""
        if part not in self:
            raise ReadError(f"the file is damaged: its part {part!r} is missing")
        try:
            with self._archive.open(self._entries[_key(part)]) as stream:
                while block := stream.read(BLOCK):
                    yield block
        except _ZIP_FAULTS as error:
            raise ReadError(f"the file is damaged: {part!r} cannot be unpacked") from error

    def read(self, part: str) -> bytes:
        """Unpack a small part whole."""
        if part in self:
            limits.PART_BYTES.check(self._entries[_key(part)].file_size)
        return b"".join(self.blocks(part))

    def tree(self, part: str, *, without: Iterable[bytes] = ()) -> Element:
        """Parse a small part. Tags and attributes go by their local names.

        `without` names elements that stand once and are not needed, to save the time.
        """
        data = self.read(part)
        for name in without if b"<!--" not in data else ():
            start, stop = data.find(b"<" + name), data.find(b"</%b>" % name)
            if 0 <= start < stop and data.count(b"<" + name) == 1:
                data = data[:start] + data[stop + len(name) + 3 :]
        return parse_xml(data)

    def main_part(self) -> str | None:
        """Name the part that an Office Open XML file starts from."""
        stated = [link.part for link in self.links().values() if link.kind == "officeDocument"]
        usual = ["xl/workbook.xml", "xl/workbook.bin", "word/document.xml"]
        return next((part for part in stated + usual if part in self), None)

    def links(self, part: str = "") -> dict[str, Link]:
        """Give the parts that `part`, or else the package itself, refers to, by id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))),
            )
            for link in (self.tree(listing) if listing in self else ())
        }


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def parse_xml(data: bytes) -> Element:
    """Parse a document or one element. Tags and attributes go by their local names."""

    def refuse(*_: object) -> None:
        raise ReadError(DOCTYPE)

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ReadError(f"the file is damaged: it holds XML that is not valid ({error})") from error
    root = builder.close()
    level, depth = [root], 1
    while level:
        limits.NESTING.check(depth)
        for element in level:
            if ":" in element.tag + "".join(element.keys()):
                _drop_prefixes(element)
        level, depth = [child for element in level if len(element) for child in element], depth + 1
    return root


def _drop_prefixes(element: Element) -> None:
    element.tag = element.tag.rpartition(":")[2]
    element.attrib = {
        name.rpartition(":")[2]: value
        for name, value in element.items()
        if not name.startswith("xmlns")
    }
