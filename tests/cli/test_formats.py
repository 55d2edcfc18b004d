"""Packed files, pipes, workbooks and MATLAB files, and input past the limits."""

import gzip
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

X = np.array([[0.5, 1, 0], [0, 2, 0], [1.5, 0, 3], [4, 5, 0], [5, 0, 7], [6, 4.5, 2]])
Y = np.array([1, 1, 1, 2, 2, 2])
CSV = "".join(f"{a},{b},{c},{label}\n" for (a, b, c), label in zip(X, Y, strict=True))
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = """<s><numFmts><numFmt numFmtId="164" formatCode="dd.mm.yyyy hh:mm"/>
<numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts>
<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>"""


def scores(twinplane, data, **options):
    """What a model trained on `data` says about the rows above."""
    Path("rows.csv").write_text(CSV)
    np.savetxt("features.csv", X, delimiter=",")
    twinplane(f"train {data} -o model", **options)
    rows = twinplane.table("predict model features.csv --scores")
    return pytest.approx([float(list(row.values())[-1]) for row in rows], abs=1e-9)


def save_workbook(name, sheets, strings=(), after_rows=""):
    """Each sheet is the XML of its rows. Styles 1 and 2 are dates, and 3 is none."""
    listed = "".join(f'<sheet name="{title}" r:id="{title}"/>' for title in sheets)
    parts = dict.fromkeys(sheets, "worksheet") | {"text": "sharedStrings", "look": "styles"}
    relations = "".join(
        f'<Relationship Id="{part}" Type="{RELATION}/{kind}" Target="{part}.xml"/>'
        for part, kind in parts.items()
    )
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{relations}</Relationships>")
        book.writestr("xl/text.xml", "<sst>" + "".join(f"<si>{s}</si>" for s in strings) + "</sst>")
        book.writestr("xl/look.xml", STYLES)
        for title, rows in sheets.items():
            book.writestr(
                f"xl/{title}.xml",
                f"<worksheet><sheetData>{rows}</sheetData>{after_rows}</worksheet>",
            )


def test_packed_and_piped_text(twinplane):
    expected = scores(twinplane, "rows.csv").expected
    packed = gzip.compress(CSV.encode())
    Path("rows.gz").write_bytes(packed)
    assert scores(twinplane, "rows.gz") == expected
    assert scores(twinplane, "-", input=CSV) == expected
    Path("cut.gz").write_bytes(packed[:-6])
    assert "cut short" in twinplane("inspect cut.gz", status=1).stderr


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"table": np.c_[X, Y], "version": 2}, ""),
        ({"table": np.c_[Y, X]}, "--label 1"),
        ({"A": X.astype(np.float32), "d": Y.astype(np.int16)}, ""),
        ({"A": X.T, "d": Y}, ""),
        *(({"A": X, "d": Y.astype(kind)}, "") for kind in ("i1", "u1", "u2", "i4", "u4", "u8")),
        ({"A": X, "d": sparse.csc_matrix(Y - 1.0)}, ""),
        ({"A": sparse.csc_matrix(X), "d": Y}, ""),
        ({"A": sparse.csc_matrix(X.T), "d": Y}, "--transpose"),
        ({"A": X, "d": np.array(["né"] * 3 + ["oui"] * 3, dtype=object)}, ""),
        ({"A": X, "d": np.array(["né"] * 3 + ["oui"] * 3)}, ""),
        ({"P": X[:3].T, "Q": X[3:].T}, "--x P,Q --transpose"),
        ({"A": X, "B": X + 1, "d": Y}, "--x A --y d"),
        ({"A": X, "B": X[:2], "d": Y, "about": {"year": 2020}}, "--x A"),
    ],
)
def test_matlab_layouts(twinplane, variables, options):
    savemat("rows.mat", variables, do_compression=len(variables) == 2)
    assert scores(twinplane, f"rows.mat {options}") == scores(twinplane, "rows.csv").expected


def test_matlab_refusals(twinplane):
    savemat("two.mat", {"A": X, "B": X[:2], "d": Y})
    message = twinplane("train two.mat", status=1).stderr
    assert "'B' (2x3)" in message
    assert "--x A --y d" in message
    assert "has 2 samples" in twinplane("train two.mat --x B --y d", status=1).stderr
    assert "no variable 'C'" in twinplane("train two.mat --x C", status=2).stderr
    assert "differ in" in twinplane("train two.mat --x A,B --transpose", status=1).stderr
    assert "must be a vector" in twinplane("train two.mat --x A --y B", status=1).stderr
    assert "--y" in twinplane("train two.mat --x A,B -m svr", status=2).stderr
    savemat("gap.mat", {"A": sparse.csc_matrix(np.where(X == 3, np.nan, X)), "d": Y})
    assert "sample 3, feature 3" in twinplane("train gap.mat", status=1).stderr
    savemat("one.mat", {"A": np.c_[X, Y]})
    Path("cut.mat").write_bytes(Path("one.mat").read_bytes()[:-16])
    assert "cut short" in twinplane("train cut.mat", status=1).stderr


def add_matlab_string(name):
    """Appends a `string` variable, as MATLAB writes it: an opaque object with no dimensions."""

    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    flags = element(6, struct.pack("<II", 17, 0))
    names = b"".join(element(1, text) for text in (b"labels", b"MCOS", b"string"))
    with open(name, "ab") as file:
        file.write(element(14, flags + names))


@pytest.mark.parametrize(
    ("variables", "advice"), [({"A": np.c_[X, Y]}, "--label last"), ({"A": X, "d": Y}, "--y d")]
)
def test_an_unreadable_matlab_variable_may_be_the_labels(twinplane, variables, advice):
    savemat("rows.mat", variables)
    add_matlab_string("rows.mat")
    for options in ("", "--x A"):
        message = twinplane(f"train rows.mat {options}", status=1).stderr
        assert "a string" in message
        assert advice in message
    assert scores(twinplane, f"rows.mat {advice}") == scores(twinplane, "rows.csv").expected
    savemat("struct.mat", {"A": X, "truth": {"labels": Y}})
    assert "'truth'" in twinplane("train struct.mat", status=1).stderr


def test_workbook_booleans_and_escapes(twinplane):
    strings = ["<t>dry_x000D_</t>", "<t>dry</t>", "<t>caf_x00E9_ _x005F_x0041_</t>"]
    rows = "".join(
        f'<row><c><v>{at}.5</v></c><c t="s"><v>{at % 3}</v></c><c t="b"><v>{flag}</v></c></row>'
        for at, flag in enumerate(["0", "false", "false", "1", "true", "0"] * 2)
    )
    save_workbook("book.xlsx", {"Data": rows}, strings)
    found = twinplane.json("inspect book.xlsx")
    assert found["classes"] == {"FALSE": 8, "TRUE": 4}
    assert found["columns"][1]["categories"] == ["café _x0041_", "dry"]


def test_a_workbook_tells_dates_from_numbers(twinplane):
    cells = '<c s="2"><v>45352.5</v></c><c s="3"><v>{}</v></c><c><v>{}</v></c>'
    rows = "".join(f"<row>{cells.format(7 + at, at % 2)}</row>" for at in range(4))
    save_workbook("book.xlsx", {"Notes": "", "Data": rows})
    date, days = twinplane.json("inspect book.xlsx --sheet 2")["columns"]
    assert date["categories"] == ["2024-03-01 12:00:00"]
    assert days["greatest"] == 10


def test_workbook_refusals(twinplane):
    save_workbook("book.xlsx", {"Data": "<row><c><f>1+1</f></c></row>"})
    assert "no saved result" in twinplane("inspect book.xlsx", status=1).stderr
    assert "it has 'Data'" in twinplane("inspect book.xlsx --sheet x", status=2).stderr
    Path("cut.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:-30])
    assert "cut short" in twinplane("inspect cut.xlsx", status=1).stderr
    with zipfile.ZipFile("rows.zip", "w") as archive:
        archive.writestr("rows.csv", CSV)
    assert "no .xlsx workbook" in twinplane("inspect rows.zip", status=1).stderr


def test_targets_and_unlabelled_rows_in_matlab_files_and_workbooks(twinplane):
    table = np.c_[X, X @ [1.5, -2, 0.25]]
    np.savetxt("rows.csv", table, delimiter=",")
    np.savetxt("features.csv", X, delimiter=",")
    savemat("dense.mat", {"A": X, "y": table[:, -1]})
    savemat("sparse.mat", {"A": sparse.csc_matrix(X), "y": table[:, -1]})
    savemat("one.mat", {"A": table})
    savemat("bare.mat", {"A": sparse.csc_matrix(X)})
    cells = ("".join(f"<c><v>{cell}</v></c>" for cell in row) for row in table)
    save_workbook("book.xlsx", {"Data": "".join(f"<row>{row}</row>" for row in cells)})

    def values(data, method):
        twinplane(f"train {data} -m {method} -o model")
        flags = "--scores" if method == "one-class" else ""
        rows = twinplane.table(f"predict model features.csv {flags}")
        return [float(list(row.values())[-1]) for row in rows]

    expected = pytest.approx(values("rows.csv", "svr"), abs=1e-6)
    for data in ("dense.mat", "sparse.mat", "one.mat", "book.xlsx"):
        assert values(data, "svr") == expected
    expected = pytest.approx(values("features.csv", "one-class"), abs=1e-6)
    for data in ("dense.mat", "sparse.mat", "bare.mat"):
        assert values(data, "one-class") == expected


def test_matlab_7_3(twinplane):
    """It is HDF5 behind a header of 512 bytes, with each matrix transposed."""
    with h5py.File("rows.mat", "w", userblock_size=512) as file:
        for name, matrix in {"A": X, "d": Y[:, None].astype(float)}.items():
            variable = file.create_dataset(name, data=matrix.T, compression="gzip")
            # MATLAB declares that a zero ends the word, and leaves no room for one.
            word = h5py.h5t.C_S1.copy()
            word.set_size(6)
            space = h5py.h5s.create(h5py.h5s.SCALAR)
            h5py.h5a.create(variable.id, b"MATLAB_class", word, space).write(
                np.array(b"double"), word
            )
    header = b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\x00\x02IM"
    whole = header + Path("rows.mat").read_bytes()[len(header) :]
    Path("строки.mat").write_bytes(whole)
    expected = scores(twinplane, "rows.csv").expected
    assert scores(twinplane, "строки.mat") == expected
    with twinplane.start("inspect -", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as piped:
        _, message = piped.communicate(whole)
    # HDF5 needs a name, and Linux's copy of a pipe has none.
    assert b"give its name" in message if sys.platform == "linux" else piped.returncode == 0
    Path("cut.mat").write_bytes(whole[:-200])
    assert "cut short" in twinplane("train cut.mat", status=1).stderr


def test_merged_cells_have_their_value(twinplane):
    rows = '<row><c t="inlineStr"><is><t>Trial</t></is></c></row>'
    for at, cells in enumerate(np.c_[X, Y]):
        shown = cells if at % 3 == 0 else cells[:-1]
        rows += "<row>" + "".join(f"<c><v>{cell}</v></c>" for cell in shown) + "</row>"
    merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in ("D5:D7", "A1:D1", "D2:D4"))
    save_workbook("book.xlsx", {"Data": rows}, after_rows=f"<mergeCells>{merged}</mergeCells>")
    assert scores(twinplane, "book.xlsx") == scores(twinplane, "rows.csv").expected


def test_the_labels_of_a_test_file(twinplane, write, blobs):
    write("train.csv", blobs(["True", "False"]))
    write("test.csv", blobs(["TRUE", "FALSE"], seed=1), header=("x1", "x2", "class"))
    report = twinplane("train train.csv --test test.csv")
    assert "TRUE" not in report.stdout + report.stderr
    write("test.csv", blobs(["True", "False"]), header=("x1", "x2", "kind"))
    assert "named 'label'" in twinplane("train train.csv --test test.csv", status=1).stderr


def test_workbook(twinplane):
    header = '<row r="2"><c r="B2" t="s"><v>0</v></c>' + "".join(
        f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("b", "c", "label", "day")
    )
    rows = header + "</row>"
    for number, cells in enumerate(np.c_[X, Y], start=4):
        rows += f'<row r="{number}"><c r="A{number}"/>'
        rows += "".join(f"<c><f>1</f><v>{cell}</v></c>" for cell in cells)
        rows += '<c s="1"><v>45352</v></c></row>'
    notes = '<row><c t="s"><v>0</v></c></row>'
    first_name = ["<r><t>wid</t></r><r><t>th</t></r>"]
    save_workbook("book.xlsx", {"Data": rows, "Notes": notes}, first_name)
    assert "'Notes'" in twinplane("train book.xlsx --ignore day -o model").stderr
    kept = twinplane.table("predict model book.xlsx --keep day,width")[0]
    assert kept == {"day": "2024-03-01", "width": "0.5", "prediction": "1"}

    save_workbook("later.xlsx", {"Notes": notes, "Data": rows}, first_name)
    assert "--sheet" in twinplane("train later.xlsx", status=1).stderr
    assert twinplane.json("inspect later.xlsx --sheet data --ignore day")["features"] == 3
    save_workbook("bad.xlsx", {"Data": rows.replace("<v>1.5", "<v>#DIV/0!")}, first_name)
    assert "'#DIV/0!' on row 6" in twinplane("train bad.xlsx --ignore day", status=1).stderr


@pytest.mark.parametrize(
    ("filling", "limit"), [(b"1", "longer than the limit"), (b"\n", "times its size")]
)
def test_bombs_are_refused_in_little_memory(twinplane, filling, limit):
    member = gzip.compress(filling * 10_000_000)
    Path("bomb.gz").write_bytes(gzip.compress(CSV.encode()) + member * 500)

    def cap_memory():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    capped = {"preexec_fn": cap_memory} if sys.platform == "linux" else {}
    assert limit in twinplane("inspect bomb.gz", status=1, **capped).stderr


def test_inspect_measures_every_block(twinplane, write):
    numbers = [(7 * at) % 1000 / 8 for at in range(90_000)]
    rows = [
        [x if x > 1 else "", "NA" if x > 100 else "red", at % 2] for at, x in enumerate(numbers)
    ]
    write("long.csv", rows)
    measured, text = twinplane.json("inspect long.csv")["columns"]
    kept = [x for x in numbers if x > 1]
    assert (measured["least"], measured["greatest"]) == (min(kept), max(kept))
    assert measured["mean"] == pytest.approx(sum(kept) / len(kept))
    assert measured["missing"] == len(numbers) - len(kept)
    assert text["missing"] == sum(x > 100 for x in numbers)


def test_an_accent_is_the_same_however_it_is_encoded(twinplane, write):
    write(
        "accents.csv",
        [[1.5, word, at % 2] for at, word in enumerate(["été", "e\u0301te\u0301"] * 9)],
    )
    assert twinplane.json("inspect accents.csv")["columns"][1]["categories"] == ["été"]
