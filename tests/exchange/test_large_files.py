"""A file past a limit is refused before the work that the limit is there to prevent."""

import bz2
import struct
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZipFile

import pytest

from exchange import limits, uploads
from exchange.limits import BadFile
from exchange.readers import plain_text
from tests.exchange.files import make_zip, read

PROSE = "The ferry leaves at dawn, and nobody is on it. The river is high.\n"


@pytest.mark.parametrize("start", [PROSE, "keys,text\n", '{"name": "Ana", "mes": "Hi."}\n'])
def test_too_many_lines_are_refused(start, monkeypatch):
    monkeypatch.setattr(limits, "LINES_LIMIT", 100)

    with pytest.raises(BadFile, match="100 lines"):
        read(start + "a\n" * 200)


def test_paragraphs_are_counted_before_any_is_kept(monkeypatch):
    monkeypatch.setattr(plain_text, "MESSAGES_LIMIT", 100)
    monkeypatch.setattr(plain_text, "Message", None)

    with pytest.raises(BadFile, match="100 paragraphs"):
        read(PROSE * 200)


def test_a_zips_members_are_counted_before_its_table_is_built(monkeypatch):
    monkeypatch.setattr(limits, "MEMBERS_LIMIT", 2)
    monkeypatch.setattr(uploads, "ZipFile", None)

    with pytest.raises(BadFile, match="2 archived files"):
        read(make_zip({f"{number}.txt": "a" for number in range(20)}))


def pack(content, method):
    file = BytesIO()
    with ZipFile(file, "w", method) as archive:
        archive.writestr("story.txt", content)
    return bytearray(file.getvalue())


def unpack(packed):
    archive = uploads.open_zip(BytesIO(packed))
    return uploads.read_member(archive, archive.infolist()[0])


@pytest.mark.parametrize("method", [ZIP_BZIP2, ZIP_LZMA])
def test_a_member_packed_in_a_rare_way_opens(method):
    assert unpack(pack(PROSE * 100, method)) == PROSE.encode() * 100


def test_a_member_that_lies_about_its_size_is_not_unpacked_whole(monkeypatch):
    with ZipFile(file := BytesIO(), "w", ZIP_BZIP2, compresslevel=1) as archive:
        archive.writestr("story.txt", b"ab" * 300_000)
    packed, unpacked = bytearray(file.getvalue()), []
    struct.pack_into("<I", packed, packed.rindex(b"PK\x01\x02") + 24, 1_000)

    class Decompressor:
        real, eof = bz2.BZ2Decompressor(), False

        def decompress(self, *arguments):
            unpacked.append(self.real.decompress(*arguments))
            return unpacked[-1]

        def __getattr__(self, name):
            return getattr(self.real, name)

    monkeypatch.setattr(bz2, "BZ2Decompressor", Decompressor)

    with pytest.raises(BadFile, match="damaged"):
        unpack(packed)
    assert 0 < sum(map(len, unpacked)) < 300_000
