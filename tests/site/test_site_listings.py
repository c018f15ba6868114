"""On our own site, an instruction that moves or multiplies data lights a line that issues it."""

import gzip
import re

import pytest
from support.listings import listed_lines
from support.project import REPOSITORY

from tiledoc.listings.generated import ptx_lines, sass_lines
from tiledoc.records.format import decode_binary

#: Some PTX instructions become a whole routine, which works in shared memory.
ROUTINES = r"|mbarrier|tcgen05\.(alloc|dealloc|relinquish)"
ISSUERS = {
    "[HIQ]MMA": r"w?mma\.",
    "[HIQ]GMMA": r"wgmma\.mma_async",
    "UTC.MMA": r"tcgen05\.mma",
    "LDTM": r"tcgen05\.ld",
    "UTMALDG": r"cp\.async\.bulk\.tensor\.\dd\.shared",
    "UTMASTG": r"cp\.async\.bulk\.tensor\.\dd\.global",
    "UTMAREDG|UBLKRED": r"cp\.reduce\.async\.bulk",
    "UBLKCP": r"cp\.async\.bulk\.(shared|global)",
    "LDGSTS": r"cp\.async\.c[ag]",
    "LDSM": "ldmatrix|wmma",
    "STSM": "stmatrix|wmma",
    "LD[GS]?": rf"ld\.(?!param)|wmma|atom|red\.{ROUTINES}",
    "ST[GS]?": rf"st\.(?!param)|wmma{ROUTINES}",
    "ATOM[GS]?|REDG?": rf"atom|red\.{ROUTINES}",
}


def opcode(text):
    return re.sub(r"^\s*(/\*\w+\*/ )?(@\S+ )?", "", text).partition(" ")[0]


def checked(name, sass, ptx):
    """How many instructions have a line. Each line must also be behind a fitting PTX one."""
    count = 0
    for opcodes, issuers in ISSUERS.items():
        sources = [
            set(origins) for text, origins in ptx if re.search(rf"(^|[ {{;])({issuers})", text)
        ]
        for text, origins in sass:
            if origins and re.fullmatch(opcodes, opcode(text).partition(".")[0]):
                assert any(set(origins) <= source for source in sources), (name, text, origins)
                count += 1
    return count


def test_every_listing_on_the_site(site):
    def read(path):
        return [(text, origins.split()) for text, origins in listed_lines(path)]

    pairs = ((p, p.with_name(f"{p.name[:-8]}.ptx.js")) for p in site.glob("_listings/**/*.sass.js"))
    assert sum(checked(s.name, read(s), read(p)) for s, p in pairs if p.exists()) > 300


def test_all_the_code_that_our_records_keep():
    """This also covers the kernels that show SASS and no PTX."""
    for path in REPOSITORY.glob("records/_code/*"):
        binary = decode_binary(gzip.decompress(path.read_bytes()))
        if binary.sass and binary.ptx:
            sass, ptx = ([line[:2] for line in read(binary)] for read in (sass_lines, ptx_lines))
            checked(path.name, sass, ptx)


@pytest.mark.parametrize(
    ("kernel", "instruction", "issuer", "count"),
    [
        ("wgmma-shared", "HGMMA", "wgmma.mma_async", 4),
        ("blackwell-pipeline", "UTMALDG", "cp.async.bulk.tensor", 2),
        ("arithmetic-packed-tirx", "LDG", "ld.global", 3),
    ],
)
def test_each_taught_instruction_has_its_own_line(site, kernel, instruction, issuer, count):
    def origins(kind, start):
        [path] = site.glob(f"_listings/**/{kernel}.{kind}.js")
        return sorted(lines for text, lines in listed_lines(path) if opcode(text).startswith(start))

    found = origins("sass", instruction)
    assert found == origins("ptx", issuer) and len(found) == count and all(found)
